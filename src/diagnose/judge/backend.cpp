#include "diagnose/judge/assessment.h"
#include "diagnose/judge/driver.h"
#include "diagnose/judge/program.h"

namespace gmd::inline diagnose {
namespace {

/// What the ranks found under the user's own settings.
struct DeviceSeen {
  std::optional<bool> claim;
  std::string name;
  std::optional<Link> usable_here;
};

DeviceSeen device_seen(const Facts& facts, Backend backend) {
  DeviceSeen seen;
  for (const Run& run : facts.runs) {
    if (run.backend != backend || !run.change.empty() || is_timed(run.purpose) ||
        run.purpose == Purpose::late_device)
      continue;
    const RankLog* without = rank_without_device(run);
    for (const RankLog& rank : run.ranks) {
      if (rank.claim && seen.claim != false) seen.claim = rank.claim;
      if (!rank.device) continue;
      if (rank.device->status == DeviceStatus::ready) seen.name = rank.device->name;
      if (rank.host != facts.node.host || rank.device->emulated ||
          rank.device->status == DeviceStatus::emulator_failed)
        continue;
      seen.usable_here = without == nullptr ? Link{Answer::yes, {rank.device->name}}
                                            : Link{Answer::no, {without->device.value().detail}};
    }
  }
  return seen;
}

SettingsFix fix_by_loading(const Substitute& other) {
  SettingsFix fix{other.change, {}, other.verified_on, other.tested_in_part};
  for (const Operation operation : all_of<Operation>())
    fix.operations[operation] = has(other.working, operation)   ? Answer::yes
                                : has(other.failing, operation) ? Answer::no
                                                                : Answer::unknown;
  return fix;
}

std::optional<SettingsFix> choose_fix(const Facts& facts, const BackendAssessment& assessed) {
  if (const Substitute* other = facts.substitute_for(assessed.own.backend))
    return fix_by_loading(*other);
  // Where the files see no fault or were wrong, a fix is offered only once a probe passed with it.
  bool needs_proof = assessed.own.prediction.verdict() == Verdict::yes;
  for (const Assessment& trial : assessed.fixes) {
    if (trial.tested() == Verdict::yes && !trial.failure_at_end) {
      const bool in_part = trial.overall.evidence == Evidence::files;
      return SettingsFix{trial.change, trial.transfers.operations(),
                         in_part ? std::nullopt : std::optional(trial.overall.evidence), in_part,
                         is_direct(trial.transfers.route(Scope::within_node))};
    }
    needs_proof = needs_proof || fails(trial.tested()) || trial.failure_at_end;
    if (!needs_proof && trial.prediction.verdict() == Verdict::yes)
      return SettingsFix{trial.change, trial.prediction.operations()};
  }
  return std::nullopt;
}

}  // namespace

BackendDiagnosis judge(const Facts& facts, const BackendAssessment& assessed) {
  const Assessment& own = assessed.own;
  const auto link = [&](const Link& predicted) {
    const bool overruled = own.tested() == Verdict::yes && predicted.answer != Answer::yes;
    return overruled ? Link{Answer::yes, {"the transfers show it"}} : predicted;
  };
  const DeviceSeen seen = device_seen(facts, own.backend);
  std::vector<OperationResult> operations;
  const OperationAnswers answers = own.transfers.operations();
  for (const auto& [index, tried] : own.transfers.results) {
    // Outside the verdict, a failure at one size leaves nothing to say of the others.
    const auto& [step, result, route, detail] = tried.outcome;
    if (is_core(step.operation) || result != Result::skipped ||
        answers.at(step.operation) != Answer::no)
      operations.push_back(tried.outcome);
  }
  BackendDiagnosis judged{.backend = own.backend,
                          .asked = assessed.asked,
                          .verdict = own.overall.verdict,
                          .evidence = own.overall.evidence,
                          .built = link(own.prediction.built),
                          .enabled = link(own.prediction.enabled),
                          .transport = link(own.deciding_path().link),
                          .usable_here = seen.usable_here
                                             ? *seen.usable_here
                                             : usable_by_files(facts, own.backend, own.prediction),
                          .within_node = own.within_node,
                          .between_nodes = own.between_nodes,
                          .operations = std::move(operations),
                          .predicted_operations = own.prediction.operations(),
                          .fix = choose_fix(facts, assessed),
                          .claim = seen.claim,
                          .device = seen.name};
  narrow_to_program(judged, facts, own);
  return judged;
}

}  // namespace gmd::inline diagnose
