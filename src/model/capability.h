// What a report establishes. Gates, `diff`, `env`, `survey`, JUnit and the CMake module all take
// their answer from here, so that none of them passes what another fails.
#pragma once

#include "model/report.h"

namespace gmd {

/// A verdict, lowered where the job failed at its end or was smaller than asked, on no stronger
/// evidence than the report's own launches bear out.
struct Capability {
  Verdict verdict = Verdict::unknown;
  Evidence evidence = Evidence::files;
  std::string reason;

  /// A yes on weaker evidence than `accept` is `unknown`.
  [[nodiscard]] Answer answer(Evidence accept) const {
    return verdict == Verdict::yes && evidence < accept ? Answer::unknown : answer_of(verdict);
  }
};

Capability capability(const Report& report, const BackendDiagnosis& backend);
Capability capability(const Report& report, const BackendDiagnosis& backend, Scope scope);
Capability capability(const Report& report, const BackendDiagnosis& backend, Operation operation);

/// `staged` if any of them was, and `unknown` unless each was seen.
Route route_of_large_sends(const std::vector<OperationResult>& results, Scope scope);

/// Whether large sends within a node go from device to device. A yes is never only predicted.
Capability direct_route(const Report& report, const BackendDiagnosis& backend);

/// With the backend's fix applied. It must have one.
Capability capability_once_fixed(const Report& report, const BackendDiagnosis& backend);

}  // namespace gmd
