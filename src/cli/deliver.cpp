#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "cli/privacy.h"
#include "model/errors.h"

namespace gmd::inline cli {
namespace {

/// Each gate by itself, for the formats that list them.
std::vector<GateOutcome> outcomes_of(const Report& report, const Gates& gates) {
  std::vector<GateOutcome> outcomes;
  const auto add = [&](const std::string& option, const Gates& alone) {
    const GateResult result = apply_gates(report, alone);
    const Answer unless_met = result.status == ExitStatus::not_met ? Answer::no : Answer::unknown;
    outcomes.push_back(
        {option, result.status == ExitStatus::met ? Answer::yes : unless_met, result.reasons});
  };
  for (const Requirement& requirement : gates.requirements)
    add("--require " + requirement.text, {{requirement}, gates.accept});
  if (gates.fails_on_findings())
    add("--fail-on", {{}, gates.accept, gates.failing_ids, gates.failing_severity});
  return outcomes;
}

}  // namespace

ExitStatus deliver(Saved result, const Options& options, const Environment& environment) {
  const Gates& gates = options.gates;
  make_fit_to_share({&result}, options, environment);
  if (const Survey* survey = std::get_if<Survey>(&result)) {
    if (!gates.requirements.empty() || gates.fails_on_findings())
      throw InputError("--require and --fail-on gate one report; to gate a survey, use diff");
    publish(*survey, options, environment);
    const bool found = std::ranges::any_of(
        survey->installations, [](const Installation& one) { return one.problem.empty(); });
    return found ? ExitStatus::met : ExitStatus::undecided;
  }
  const Report& report = std::get<Report>(result);
  publish(GatedReport{report, outcomes_of(report, gates), gates.accept}, options, environment);
  const GateResult gated = apply_gates(report, gates);
  for (const std::string& reason : gated.reasons) log_message(reason);
  return gated.status;
}

}  // namespace gmd::inline cli
