// What is known of the job's MPI apart from its failure: from a diagnosis, or from pasted output.
#pragma once

#include "triage/scanner.h"

namespace gmd::inline triage {

struct StackFault {
  Cause cause;
  bool breaks_transfers = true;  ///< if not, it only backs a cause that the log suggests
  bool pasted = false;           ///< the user showed it, so it is reported even without a failure
};

struct KnownStack {
  Words products;  ///< "Open MPI 5.0.11"
  std::optional<Vendor> vendor;
  std::vector<StackFault> faults;
  std::vector<FindingId> ruled_out;
};

KnownStack stack_of_report(const Report& report);

void add_pasted_output(KnownStack& stack, const Catalogue& catalogue, const LogMatches& matched);

}  // namespace gmd::inline triage
