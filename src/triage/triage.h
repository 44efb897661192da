// Pure rules: from what the scan saw, and what is known of the MPI, to ranked causes.
#pragma once

#include "triage/scanner.h"

namespace gmd::inline triage {

/// `report` is the diagnosis of the job's MPI, where that is at hand.
Triage find_causes(const Catalogue& catalogue, const LogMatches& matched,
                   const std::optional<Report>& report);

}  // namespace gmd::inline triage
