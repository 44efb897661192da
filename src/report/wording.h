// The phrases that every format shares, so that they all say the same.
#pragma once

#include "model/capability.h"
#include "model/comparison.h"
#include "model/survey.h"
#include "report/terminal.h"

namespace gmd::inline report {

Tone tone_of(Verdict verdict);
Tone tone_of(Answer answer);
Tone tone_of(Severity severity);
Tone tone_of(Result result);
Tone tone_of(Effect effect);

/// "Open MPI 5.0.11"
std::string title_of(const Facts& facts);

/// Whether one of the backend's own links has a bearing. On a node without this GPU, for instance,
/// having no device to use is no fault.
bool link_applies(const Report& report, const BackendDiagnosis& backend, const Link& link);

/// "53 of 58 operations pass with 2 ranks", or the prediction.
std::string describe_scope(const BackendDiagnosis& backend, Scope scope);

/// "tested on an emulated device (this node has no GPU)"
std::string describe_evidence(const Report& report, const BackendDiagnosis& backend);

/// "confirmed by a second probe on the GPU"
std::string_view describe_proof(const SettingsFix& fix);

/// The operations that the fix does not cure. Empty if there are none.
std::string describe_leftovers(const SettingsFix& fix);

/// The operations that failed under a `partial`, whose reason names only the cause.
std::string describe_failures(const BackendDiagnosis& backend);

/// "file:line", or nothing.
std::string place_of(const EvidenceLine& evidence);
std::string place_of(const Setting& setting);

constexpr std::string_view route_label(Scope scope) {
  return scope == Scope::within_node ? "direct route" : "GPUDirect RDMA";
}

/// Nothing where there is nothing to add to describe_scope.
std::optional<Link> describe_route(const BackendDiagnosis& backend, Scope scope);

bool is_verdicts_fix(const Report& report, const Finding& finding);

Words shell_lines(const Change& change);

/// Its summary, evidence and fix, as plain lines.
Words describe_in_full(const Finding& finding);

/// Those that --backend named, or all. None for a broken installation.
std::vector<const BackendDiagnosis*> backends_in_survey(const Report& report);

/// The reason without what a table's row has said already: "built in but switched off".
std::string brief_reason(const Report& report, const BackendDiagnosis& backend);

std::string describe_totals(const Survey& survey);
std::string describe_totals(const Comparison& comparison);

/// "CUDA verdict"
std::string subject_of(const Difference& difference);

/// "yes -> no"
std::string describe_transition(const Difference& difference, std::string_view arrow = "->");

/// The differences, with one row for all transfers that changed in the same way.
std::vector<Difference> fold_operations(const Comparison& comparison);

}  // namespace gmd::inline report
