// Which settings cost the direct route. The rules name most, and launches find the rest.
#include "diagnose/findings/findings.h"
#include "diagnose/speed/route.h"
#include "rules/fix_search.h"

namespace gmd::inline diagnose {
namespace {

using Detours = std::vector<Detour>;

bool has_ranks_without_peer_access(const Run& run) {
  return std::ranges::any_of(run.placements, [&](const Placement& rank) {
    return !rank.out_of_reach.empty() &&
           std::ranges::any_of(run.placements, [&](const Placement& other) {
             return other.host == rank.host &&
                    has(split(rank.out_of_reach, ","), other.device_address);
           });
  });
}

bool plain_copy_failed(const Run& run) {
  return std::ranges::any_of(run.timings, [](const Timing& timing) {
    return timing.workload == Workload::plain_copy && timing.wrong_data;
  });
}

/// Turning IPC off is the usual advice on such nodes.
bool ipc_is_in_doubt(const Facts& facts, const Assessment& base) {
  Findings found = node_findings(facts, base.backend, base.prediction);
  if (base.launched()) append(found, placement_findings(facts, *base.transfers.runs.front()));
  return std::ranges::any_of(found, [](const Finding& one) {
    return one.id == FindingId::gpu_isolation_blocks_ipc || one.id == FindingId::mig_no_ipc ||
           one.id == FindingId::wsl_no_cuda_ipc;
  });
}

/// Nothing where a variable cannot undo one of them.
Change undoing(const Detours& detours, const Facts& facts, const Assessment& base) {
  Change change = base.change;
  for (const auto& [setting, effect, cure, is_certain] : detours) {
    const Change one = cure ? fix_by_setting("", setting.name, *cure, &setting).change
                            : Change{.unset = {setting.name}};
    if (one.empty()) return {};
    change.merge(one);
  }
  return forwarded(change, facts, base.backend);
}

bool sounds_like_a_route(const Setting& setting) {
  return std::ranges::any_of(Words{"ipc", "rndv", "smcuda", "p2p", "exclusivity", "shm"},
                             [&](auto& word) { return contains(lower(setting.name), word); });
}

class CureSearch {
 public:
  CureSearch(const Facts& facts, const Assessment& base, const Detours& named)
      : facts_(facts), base_(base) {
    for (const Detour& one : named) (one.is_certain ? certain_ : suspects_).push_back(one);
  }

  /// First what the rules name. If that is not enough, the rest of the environment's tuning too.
  Cure run() {
    Cure cure = attempt(suspects_);
    if (!is_open(cure) && !is_proved(cure)) {
      const std::size_t named = suspects_.size();
      for (const Setting& setting : tuning_in_effect(facts_, base_.prediction.within)) {
        const auto is_it = [&](const Detour& one) { return one.setting.name == setting.name; };
        if (can_unset(setting) && std::ranges::none_of(certain_, is_it) &&
            std::ranges::none_of(suspects_, is_it))
          suspects_.push_back({setting, "costs it", std::nullopt, false});
      }
      if (suspects_.size() > named) cure = attempt(suspects_);
    }
    if (is_proved(cure)) return narrow(std::move(cure), suspects_);
    return is_open(cure) ? cure : Cure{};
  }

 private:
  static bool is_open(const Cure& cure) { return cure.trial && !cure.trial->open.empty(); }

  [[nodiscard]] bool is_proved(const Cure& cure) const {
    return cure.trial && cure.trial->works() &&
           judge_route(facts_, cure.trial->assessed, Scope::within_node).route == Route::ipc;
  }

  [[nodiscard]] Cure attempt(const Detours& suspects) const {
    Cure cure{certain_};
    cure.detours.insert(cure.detours.end(), suspects.begin(), suspects.end());
    if (cure.detours.empty()) return cure;
    cure.change = undoing(cure.detours, facts_, base_);
    cure.trial = try_change(facts_, base_, cure.change);
    return cure;
  }

  /// Halves the suspects for as long as one half is enough, and else leaves them out one by one.
  [[nodiscard]] Cure narrow(Cure proved, const Detours& suspects) const {
    if (suspects.size() <= (certain_.empty() ? 1 : 0)) return proved;
    const auto middle = suspects.begin() + std::ssize(suspects) / 2;
    std::vector<Detours> smaller_sets;
    if (suspects.size() > 2) smaller_sets = {{suspects.begin(), middle}, {middle, suspects.end()}};
    for (std::ptrdiff_t i = 0; i < std::ssize(suspects); ++i) {
      Detours& others = smaller_sets.emplace_back(suspects);
      others.erase(others.begin() + i);
    }
    for (const Detours& fewer : smaller_sets) {
      Cure smaller = attempt(fewer);
      if (is_open(smaller)) return smaller;
      if (is_proved(smaller)) return narrow(std::move(smaller), fewer);
    }
    return proved;
  }

  const Facts& facts_;
  const Assessment& base_;
  Detours certain_;
  Detours suspects_;
};

}  // namespace

Cure find_cure(const Facts& facts, const Assessment& base) {
  const RouteVerdict route = judge_route(facts, base, Scope::within_node);
  if (route.route != Route::staged || std::ranges::any_of(facts.runs, plain_copy_failed) ||
      (base.launched() && has_ranks_without_peer_access(*base.transfers.runs.front())))
    return {};
  auto [named, without_them] = trace_detours(facts, base.backend, base.change);
  if (without_them == Route::staged) return {};
  const Change change = undoing(named, facts, base);
  const bool can_try = route.seen && facts.question.try_fix && (named.empty() || !change.empty());
  if (can_try) {
    Cure cure = CureSearch(facts, base, named).run();
    if (!cure.detours.empty()) return cure;
    if (!named.empty()) return {.refuted = change};
  }
  if (without_them != Route::ipc || ipc_is_in_doubt(facts, base)) return {};
  if (std::ranges::any_of(named, &Detour::is_certain))
    std::erase_if(named, [](const Detour& one) { return !one.is_certain; });
  if (!named.empty()) return {named, undoing(named, facts, base)};
  Cure guess{.is_guess = true};
  for (const Setting& setting : tuning_in_effect(facts, base.prediction.within)) {
    if (sounds_like_a_route(setting) && !(can_try && can_unset(setting)))
      guess.detours.push_back({setting});
  }
  return guess;
}

}  // namespace gmd::inline diagnose
