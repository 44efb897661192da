#include "diagnose/speed/route.h"

#include "rules/evidence.h"

namespace gmd::inline diagnose {
namespace {

std::string describe(const Detour& detour) { return detour.setting.name + ' ' + detour.effect; }

std::string why_staged(const Path& path) {
  const auto* detour = find_first(path.detours, [](const Detour& one) { return one.is_certain; });
  return detour != nullptr ? describe(*detour) : path.why_staged;
}

/// The first link of GPUDirect RDMA that is missing, or nothing.
std::string missing_link(const Facts& facts, const Assessment& it) {
  if (facts.node.cards.empty()) return "this node has no RDMA network card";
  if (it.prediction.between.route == Route::staged) return why_staged(it.prediction.between);
  return facts.node.lacks_peer_memory(it.backend)
             ? "the kernel has neither nvidia-peermem nor the open NVIDIA module for dma-buf"
             : "";
}

RouteVerdict route_between(const Facts& facts, const Assessment& it) {
  const std::string missing = missing_link(facts, it);
  // A login node shows nothing of the network, and no card can reach the emulated device.
  if (!it.between_nodes.tested && facts.node.cards.empty()) return {};
  if (!it.between_nodes.tested || (it.transfers.emulated && missing.empty()))
    return {missing.empty() ? it.prediction.between.route : Route::staged, false, missing};
  std::optional<RouteReport> said;
  for (const Run* run : it.transfers.runs) said = said ? said : run->route_report;
  const Route copied = it.transfers.route(Scope::between_nodes);
  if (copied == Route::staged || (said && said->route == Route::staged))
    return {Route::staged, true, !missing.empty() || !said ? missing : said->text};
  if (said && is_direct(said->route)) return {said->route, true, said->text};
  return {copied, copied != Route::unknown};
}

std::optional<Finding> gpudirect_not_used(const Assessment& own, const RouteVerdict& route) {
  const auto& detours = own.prediction.between.detours;
  if (route.route != Route::staged || (!route.seen && detours.empty())) return std::nullopt;
  Finding finding{
      .id = FindingId::gpudirect_not_used,
      .severity = Severity::info,
      .summary = "GPUDirect RDMA is not used between nodes" +
                 (route.why.empty() ? ", and the files show no missing link" : ": " + route.why),
      .fix = {"Large device buffers go through the host on their way to other nodes."}};
  for (const Detour& detour : detours) {
    if (route.why != describe(detour)) continue;
    finding.severity = route.seen ? Severity::warning : Severity::info;
    finding.evidence = {evidence_of(detour.setting)};
    finding.fix = fix_by_setting("Unless that is meant, change it and check again.",
                                 detour.setting.name, detour.cure.value(), &detour.setting);
  }
  return finding;
}

std::optional<SettingsFix> fix_by(const Cure& cure, const Assessment& base) {
  if (cure.change.empty()) return std::nullopt;
  if (!cure.trial || !cure.trial->works()) return SettingsFix{cure.change};
  SettingsFix fix{cure.change, base.operations(), cure.trial->assessed.transfers.evidence(), false,
                  true};
  for (const Step& step : cure.trial->broken) {
    if (step.memory == Memory::device) fix.operations[step.operation] = Answer::no;
  }
  return fix;
}

}  // namespace

RouteVerdict judge_route(const Facts& facts, const Assessment& it, Scope scope) {
  const ScopeVerdict& verdict = scope == Scope::within_node ? it.within_node : it.between_nodes;
  const Path& path = it.prediction.path(scope);
  const Route seen = it.transfers.route(scope);
  // A doubt about something else takes nothing from a route that was seen, or that a setting bars.
  const bool is_plain =
      seen != Route::unknown || (!it.launched() && it.prediction.enabled.answer == Answer::yes &&
                                 path.route == Route::staged && !path.detours.empty());
  if (!sends_work(verdict.verdict) && (verdict.verdict == Verdict::no || !is_plain)) return {};
  if (scope == Scope::between_nodes) return route_between(facts, it);
  const Route route = verdict.tested ? seen : path.route;
  return {route, seen != Route::unknown, route == Route::staged ? why_staged(path) : ""};
}

Finding staged_through_host(const Cure& cure, bool seen) {
  Finding finding{.id = FindingId::staged_through_host, .fix = {.change = cure.change}};
  Words causes;
  Words edits;
  for (const Detour& detour : cure.detours) {
    const Setting& setting = detour.setting;
    finding.evidence.push_back(evidence_of(setting));
    causes.push_back(cure.is_guess ? setting.name : describe(detour));
    const Fix fix = fix_by_setting("", setting.name, detour.cure.value_or(""), &setting);
    if (detour.cure && fix.change.empty()) edits.emplace_back(trim(fix.text));
    if (detour.cure && cure.change.empty() && !fix.change.empty())
      edits.push_back(formatted("Set {} to {}.", setting.name, quote_shell(*detour.cure)));
  }
  finding.summary = formatted(
      "Large sends from GPU to GPU within a node {} through the host, although this MPI has a "
      "direct route. {}",
      seen ? "go" : "will go",
      cure.is_guess ? "The cause may be " + join(causes, " or ") : join(causes, ", and "));
  finding.fix.text = cure.is_guess    ? "Take those settings away one by one, and check again."
                     : !edits.empty() ? join(edits, " ")
                                      : "This should bring the direct route back. No probe has "
                                        "confirmed it.";
  return finding;
}

const Assessment& working_settings(const BackendAssessment& assessed) {
  const auto* fixed = find_first(assessed.fixes, [](const Assessment& one) {
    return one.tested() == Verdict::yes && !one.failure_at_end;
  });
  return fixed != nullptr ? *fixed : assessed.own;
}

Findings judge_routes(BackendDiagnosis& judged, const Facts& facts,
                      const BackendAssessment& assessed) {
  const Assessment& own = assessed.own;
  RouteVerdict& within = judged.within_node.route;
  within = judge_route(facts, own, Scope::within_node);
  judged.between_nodes.route = judge_route(facts, own, Scope::between_nodes);
  Findings found;
  if (const auto finding = gpudirect_not_used(own, judged.between_nodes.route))
    found.push_back(*finding);
  const Cure cure = find_cure(facts, own);
  const Assessment& working = working_settings(assessed);
  judged.direct_fix = fix_by(&working == &own ? cure : find_cure(facts, working), working);
  if (!cure.refuted.empty()) within.why += ". A second probe without that did no better";
  if (cure.detours.empty()) return found;
  Finding& finding = found.emplace_back(staged_through_host(cure, within.seen));
  if (!cure.is_guess) within.why = describe(cure.detours.front());
  if (!cure.trial || !cure.trial->works()) return found;
  const Transfers& transfers = cure.trial->assessed.transfers;
  finding.fix.verified_on = transfers.evidence();
  finding.fix.text = formatted(
      "With this change, a second probe on the {} sent from device to device{}.",
      transfers.emulated ? "emulated device" : "GPU",
      cure.trial->broken.empty() ? "" : ", but failed with " + cure.trial->describe_broken());
  return found;
}

}  // namespace gmd::inline diagnose
