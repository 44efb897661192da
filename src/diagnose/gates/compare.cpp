#include "diagnose/gates/compare.h"

#include <set>

#include "model/capability.h"
#include "model/formatted.h"

namespace gmd::inline diagnose {
namespace {

using Differences = std::vector<Difference>;
using Values = std::map<std::string, std::string>;

Effect effect_of(Answer before, Answer after) {
  if (before == after) return Effect::changed;
  if (before == Answer::yes) return after == Answer::no ? Effect::lost : Effect::weakened;
  return after == Answer::yes ? Effect::gained : Effect::changed;
}

Effect effect_of(const Capability& before, const Capability& after) {
  if (!sends_work(before.verdict))
    return sends_work(after.verdict) ? Effect::gained : Effect::changed;
  if (after.verdict == Verdict::unknown) return Effect::weakened;
  if (after.verdict != before.verdict)
    return after.verdict < before.verdict ? Effect::lost : Effect::gained;
  return after.evidence < before.evidence ? Effect::weakened : Effect::gained;
}

/// What a report says of one step, by a transfer or else by prediction.
struct Standing {
  Answer answer = Answer::unknown;
  std::string text = "not tried";
  bool tried = false;
};

Standing standing_of(const BackendDiagnosis& backend, const Step& step) {
  for (const OperationResult& one : backend.operations) {
    if (one.step != step) continue;
    return {answer_of(one.result, backend.verdict), std::string(name_of(one.result)), true};
  }
  const auto predicted = backend.predicted_operations.find(step.operation);
  if (step.memory != Memory::device || predicted == backend.predicted_operations.end() ||
      predicted->second == Answer::unknown)
    return {};
  return {predicted->second, formatted("predicted {}", name_of(predicted->second))};
}

class BackendComparer {
 public:
  BackendComparer(Differences& found, const BackendDiagnosis& before, const BackendDiagnosis& after)
      : found_(found), before_(before), after_(after) {}

  void run(const Report& old, const Report& now) {
    const Capability overall = capability(now, after_);
    verdict("verdict", capability(old, before_), overall, overall.reason);
    for (const Scope scope : all_of<Scope>())
      verdict(std::string(name_of(scope)), capability(old, before_, scope),
              capability(now, after_, scope));
    link("built", before_.built, after_.built, true);
    link("enabled", before_.enabled, after_.enabled, false);
    link("transport", before_.transport, after_.transport, false);
    link("usable_here", before_.usable_here, after_.usable_here, true);
    for (const Scope scope : all_of<Scope>()) route(scope);
    operations();
  }

 private:
  /// Reports of 0.1.0 have routes only in their operations.
  static RouteVerdict route_of(const BackendDiagnosis& backend, Scope scope) {
    const Route seen = route_of_large_sends(backend.operations, scope);
    const RouteVerdict& judged = backend.in(scope).route;
    return judged.route != Route::unknown ? judged : RouteVerdict{seen, seen != Route::unknown};
  }

  void route(Scope scope) {
    const RouteVerdict before = route_of(before_, scope);
    const RouteVerdict after = route_of(after_, scope);
    // Where sends fail, or a side says nothing and the other only predicts, the route adds nothing.
    if (before.route == after.route || !sends_work(before_.in(scope).verdict) ||
        !sends_work(after_.in(scope).verdict) ||
        (std::min(before.route, after.route) == Route::unknown && !before.seen && !after.seen))
      return;
    const auto answer = [](const RouteVerdict& one) {
      return one.route == Route::unknown ? Answer::unknown : answer_of(is_direct(one.route));
    };
    const auto text = [](const RouteVerdict& one) {
      return one.route == Route::unknown
                 ? "not seen"
                 : formatted("{}{}", one.seen ? "" : "predicted ", name_of(one.route));
    };
    found_.push_back({effect_of(answer(before), answer(after)), Topic::route, after_.backend,
                      formatted("direct route {}", title_of(scope)), text(before), text(after),
                      after.why});
  }

  void verdict(const std::string& name, const Capability& before, const Capability& after,
               const std::string& reason = "") {
    if (before.verdict == after.verdict && before.evidence == after.evidence) return;
    const auto text = [](const Capability& one) {
      return formatted("{} ({})", name_of(one.verdict), name_of(one.evidence));
    };
    found_.push_back({effect_of(before, after), Topic::verdict, after_.backend, name, text(before),
                      text(after), reason});
  }

  void link(const char* name, const Link& before, const Link& after, bool is_capability) {
    if (before.answer == after.answer) return;
    found_.push_back({is_capability ? effect_of(before.answer, after.answer) : Effect::changed,
                      Topic::link, after_.backend, name, std::string(name_of(before.answer)),
                      std::string(name_of(after.answer)), after.evidence.text});
  }

  void operations() {
    std::vector<Step> steps;
    for (const BackendDiagnosis* side : {&before_, &after_}) {
      for (const OperationResult& one : side->operations) add_once(steps, one.step);
    }
    // A step without a size stands for an operation that neither report tried.
    for (const Operation operation : all_of<Operation>()) {
      if (std::none_of(steps.begin(), steps.end(),
                       [&](const Step& step) { return step.operation == operation; }))
        steps.push_back({operation, Memory::device});
    }
    for (const Step& step : steps) operation(step);
  }

  void operation(const Step& step) {
    const Standing before = standing_of(before_, step);
    const Standing after = standing_of(after_, step);
    if (before.text == after.text) return;
    // Host buffers are only the control, and matter once they fail.
    if (step.memory == Memory::host && before.answer != Answer::no && after.answer != Answer::no)
      return;
    Effect effect = effect_of(before.answer, after.answer);
    if (before.answer == Answer::yes && after.answer == Answer::yes)
      effect = before.tried ? Effect::weakened : Effect::gained;
    std::string name(name_of(step.operation));
    if (step.bytes > 0)
      name += formatted(" {} {} {}", name_of(step.memory), format_bytes(step.bytes),
                        name_of(step.scope));
    found_.push_back(
        {effect, Topic::operation, after_.backend, name, before.text, after.text, "", "", step});
  }

  Differences& found_;
  const BackendDiagnosis& before_;
  const BackendDiagnosis& after_;
};

Values versions_of(const Facts& facts) {
  Values values{{"NVIDIA driver", facts.node.nvidia_driver},
                {"CUDA toolkit", facts.node.toolkit_cuda},
                {"ROCm toolkit", facts.node.toolkit_rocm}};
  if (facts.mpi) {
    values["MPI"] = facts.mpi->title();
    values["MPI library"] = at(facts.libraries, facts.mpi->library).path;
  }
  if (facts.ucx) values["UCX"] = facts.ucx->version;
  return values;
}

Values settings_of(const Facts& facts) {
  Values values;
  for (const Settings* settings : {&facts.settings, &facts.parameters}) {
    for (const Setting& setting : *settings)
      values[setting.name] = setting.value.empty() ? "''" : setting.value;
  }
  if (facts.launcher.given) values["launch line"] = join_shell(facts.launcher.words);
  return values;
}

Values findings_of(const Diagnosis& diagnosis) {
  Values values;
  for (const Finding& finding : diagnosis.findings)
    values.try_emplace(id_text(finding.id), name_of(finding.severity));
  return values;
}

void compare_values(Differences& found, Topic topic, Values before, Values after) {
  for (const auto& entry : after) before.try_emplace(entry.first);
  for (const auto& [name, value] : before) {
    if (value != after[name])
      found.push_back({Effect::changed, topic, std::nullopt, name, value, after[name]});
  }
}

bool has_capability(const Report& report) {
  const auto& backends = report.diagnosis.backends;
  return std::any_of(backends.begin(), backends.end(), [](const BackendDiagnosis& backend) {
    return sends_work(backend.verdict) || backend.built.answer == Answer::yes;
  });
}

std::string state_of(const Installation* installation) {
  if (installation == nullptr) return "";
  const auto& mpi = installation->report.facts.mpi;
  return mpi ? mpi->title() : "broken";
}

/// Either may be null. An installation that went or broke takes its capabilities with it.
Differences compare_installations(const Installation* before, const Installation* after) {
  const auto is_sound = [](const Installation* one) {
    return one != nullptr && one->report.facts.mpi;
  };
  if (is_sound(before) && is_sound(after))
    return compare(before->report, after->report).differences;
  if (state_of(before) == state_of(after)) return {};
  Effect effect = Effect::changed;
  if (is_sound(before) && has_capability(before->report)) effect = Effect::lost;
  if (is_sound(after) && has_capability(after->report)) effect = Effect::gained;
  return {{effect, Topic::installation, std::nullopt, "installation", state_of(before),
           state_of(after), after != nullptr ? after->problem : ""}};
}

Words names_of(const Installation& installation) {
  Words names = installation.aliases;
  names.insert(names.begin(), installation.name);
  return names;
}

/// "gcc/13 openmpi/5.0.7" is that of "gcc/14 openmpi/5.0.8". A prefix has none.
std::string family_of(const std::string& name) {
  const std::string module = name.substr(name.rfind(' ') + 1);
  return name.starts_with('/') ? "" : module.substr(0, module.rfind('/'));
}

std::string library_of(const Installation& installation) {
  const Facts& facts = installation.report.facts;
  return facts.mpi ? at(facts.libraries, facts.mpi->library).path : "";
}

/// Finds the installation that an old name leads to now.
class Successors {
 public:
  Successors(const Survey& before, const Survey& after) {
    std::set<std::string> old_names;
    for (const Installation& old : before.installations) {
      for (const std::string& name : names_of(old)) old_names.insert(name);
    }
    for (const Installation& one : after.installations) by_name_.try_emplace(one.name, &one);
    for (const Installation& one : after.installations) {
      for (const std::string& name : names_of(one)) {
        by_name_.try_emplace(name, &one);
        if (!old_names.contains(name) && !family_of(name).empty())
          new_in_family_.emplace(family_of(name), &one);
      }
      by_library_.emplace(library_of(one), &one);
    }
  }

  /// A prefix may have gained a module, and a module may have given way to another version.
  [[nodiscard]] const Installation* of(const Installation& old, const std::string& name) const {
    if (const auto same = by_name_.find(name); same != by_name_.end()) return same->second;
    const bool is_prefix = family_of(name).empty();
    if (is_prefix && !old.report.facts.mpi) return nullptr;
    const auto [first, last] = is_prefix ? by_library_.equal_range(library_of(old))
                                         : new_in_family_.equal_range(family_of(name));
    const auto best = std::ranges::min_element(first, last, {}, [&](const auto& entry) {
      const Comparison changes{compare_installations(&old, entry.second)};
      return std::tuple(changes.count(Effect::lost), changes.count(Effect::weakened),
                        changes.differences.size());
    });
    return best != last ? best->second : nullptr;
  }

 private:
  std::map<std::string, const Installation*> by_name_;
  std::multimap<std::string, const Installation*> by_library_;
  std::multimap<std::string, const Installation*> new_in_family_;
};

}  // namespace

Comparison compare(const Report& before, const Report& after) {
  Differences found;
  for (std::size_t i = 0; i < before.diagnosis.backends.size(); ++i)
    BackendComparer(found, before.diagnosis.backends[i], after.diagnosis.backends.at(i))
        .run(before, after);
  compare_values(found, Topic::version, versions_of(before.facts), versions_of(after.facts));
  compare_values(found, Topic::setting, settings_of(before.facts), settings_of(after.facts));
  compare_values(found, Topic::finding, findings_of(before.diagnosis),
                 findings_of(after.diagnosis));
  std::stable_sort(found.begin(), found.end(),
                   [](auto& left, auto& right) { return left.effect < right.effect; });
  return {std::move(found)};
}

Comparison compare(const Survey& before, const Survey& after) {
  Comparison comparison;
  std::set<const Installation*> matched;
  const auto add = [&](const std::string& name, const Installation* old, const Installation* now) {
    matched.insert(now);
    for (Difference& difference : compare_installations(old, now)) {
      difference.installation = name;
      comparison.differences.push_back(std::move(difference));
    }
  };
  const Successors successors(before, after);
  for (const Installation& old : before.installations) {
    const Installation* now = successors.of(old, old.name);
    add(old.name, &old, now);
    // A module that shared this row may be gone, or have a row of its own with other verdicts.
    for (const std::string& alias : old.aliases) {
      const Installation* parted = successors.of(old, alias);
      if (parted != now) add(alias, &old, parted);
    }
  }
  for (const Installation& now : after.installations) {
    if (!matched.contains(&now)) add(now.name, nullptr, &now);
  }
  return comparison;
}

ExitStatus status_of(const Comparison& comparison) {
  if (comparison.count(Effect::lost) > 0) return ExitStatus::not_met;
  return comparison.count(Effect::weakened) > 0 ? ExitStatus::undecided : ExitStatus::met;
}

}  // namespace gmd::inline diagnose
