#include "diagnose/speed/tune.h"

#include <set>

#include "diagnose/speed/route.h"
#include "rules/descriptors.h"
#include "rules/fix_search.h"

namespace gmd::inline diagnose {
namespace {

constexpr const char* kDirect = "the direct route";
constexpr std::size_t kMostRounds = 5;
constexpr double kShareForChecks = 0.45;  ///< of the budget, so that some rounds fit after them

const Assessment* baseline_of(const Assessments& assessments) {
  for (const BackendAssessment& assessed : assessments) {
    const Assessment& working = working_settings(assessed);
    if (assessed.asked && working.tested() == Verdict::yes && !working.failure_at_end)
      return &working;
  }
  return nullptr;
}

bool has_failed(const Run& run) {
  return run.ending != Ending::exited || run.status != 0 || run.timings.empty();
}

class Tuner {
 public:
  Tuner(const Facts& facts, const Assessment& base) : facts_(facts), base_(base) {
    for (const Run& run : facts.runs) spent_ += run.milliseconds / 1000.0;
    add(base.change.empty() ? "present settings" : "present settings and their fix", base);
    tuning_.sets.front().is_baseline = true;
    const Cure cure = find_cure(facts, base);
    const bool is_cured = cure.trial && cure.trial->works();
    if (cure.trial || !cure.refuted.empty()) {
      consider(kDirect, cure.trial ? cure.change : cure.refuted, false);
    } else if (!cure.detours.empty()) {
      tuning_.sets.push_back(
          {kDirect,
           {},
           formatted("no variable can undo {}. {}", cure.detours.front().setting.name,
                     trim(staged_through_host(cure, true).fix.text, "."))});
    }
    offer_tweaks(is_cured ? cure.change : base.change);
    if (!next_ && !base.transfers.emulated) plan_rounds();
  }

  [[nodiscard]] const std::optional<Request>& next() const { return next_; }

  [[nodiscard]] Tuning result() {
    std::vector<std::vector<Round>> rounds;
    const std::size_t whole = whole_rounds();
    for (const TunedSet& candidate : tuning_.sets) {
      std::vector<Round>& own = rounds.emplace_back();
      for (const Run* run : timed_runs(candidate)) {
        if (candidate.left_out.empty() && own.size() < whole) own.push_back(run->timings);
      }
    }
    tuning_.timed = whole > 0;
    rank_sets(tuning_, rounds);
    add_notes();
    return tuning_;
  }

 private:
  TunedSet& add(const std::string& name, const Assessment& assessed) {
    TunedSet& candidate = tuning_.sets.emplace_back(TunedSet{name, assessed.change});
    if (assessed.within_node.tested)
      candidate.within_node = judge_route(facts_, assessed, Scope::within_node).route;
    if (assessed.between_nodes.tested)
      candidate.between_nodes = judge_route(facts_, assessed, Scope::between_nodes).route;
    for (const Run* run : timed_runs(candidate)) {
      if (has_failed(*run)) candidate.left_out = "a timed job failed with it";
    }
    return candidate;
  }

  void consider(const std::string& name, const Change& change, bool may_skip) {
    if (std::ranges::count(tuning_.sets, change, &TunedSet::change) > 0) return;
    const Trial trial = try_change(facts_, base_, change);
    TunedSet& candidate = add(name, trial.assessed);
    // Few programs use such memory, and those that do can be warned.
    const bool is_broken = std::ranges::any_of(trial.broken, [](const Step& step) {
      return step.memory != Memory::pool && step.memory != Memory::vmm;
    });
    if (!trial.broken.empty())
      (is_broken ? candidate.left_out : candidate.caveat) =
          "it fails with " + trial.describe_broken();
    if (is_broken || trial.works()) return;
    candidate.left_out = trial.open.empty() ? trial.trouble : "there was no time to check it";
    const bool has_time = !may_skip || spent_ < kShareForChecks * facts_.question.tune_seconds;
    if (trial.open.empty() || next_ || !has_time) return;
    next_ = trial.request();
    next_->activity = "checking " + name;
  }

  void offer_tweaks(const Change& start) {
    const Facts changed = facts_under(facts_, start);
    const Prediction prediction = predict_by_rules(changed, base_.backend);
    const Product& product = product_of(facts_.mpi.value());
    Tweaks tweaks;
    if (product.tweaks != nullptr) tweaks = product.tweaks(changed, base_.backend, prediction);
    for (const Transport& transport : transports()) {
      if (transport.tweaks != nullptr)
        append(tweaks, transport.tweaks(changed, base_.backend, prediction));
    }
    for (const auto& [name, more, is_for_network] : tweaks) {
      if (is_for_network && !base_.between_nodes.tested) continue;
      Change change = start;
      change.merge(more);
      // What is so already need not be said, and the launch line cannot be overruled.
      std::string pinned;
      std::erase_if(change.env, [&](const auto& variable) {
        const Setting* present = find_anywhere(facts_, {variable.first});
        if (present != nullptr && present->value == variable.second) return true;
        if (fix_by_setting("", variable.first, "", present).change.empty()) pinned = variable.first;
        return false;
      });
      if (pinned.empty()) {
        consider(name, change.empty() ? change : forwarded(change, facts_, base_.backend), true);
      } else {
        tuning_.sets.push_back(
            {name, change, "the launch line or the site's override file sets " + pinned});
      }
    }
  }

  [[nodiscard]] std::vector<const Run*> timed_runs(const TunedSet& candidate) const {
    std::vector<const Run*> runs;
    for (const Run& run : facts_.runs) {
      if (run.purpose == Purpose::tune && run.change == candidate.change) runs.push_back(&run);
    }
    return runs;
  }

  [[nodiscard]] std::vector<const TunedSet*> survivors() const {
    std::vector<const TunedSet*> all;
    for (const TunedSet& one : tuning_.sets) {
      if (one.left_out.empty()) all.push_back(&one);
    }
    return all;
  }

  [[nodiscard]] std::size_t whole_rounds() const {
    std::size_t fewest = survivors().empty() ? 0 : kMostRounds;
    for (const TunedSet* one : survivors()) fewest = std::min(fewest, timed_runs(*one).size());
    return fewest;
  }

  /// Each round starts with another set, so that a drift favours none.
  void plan_rounds() {
    const std::vector<const TunedSet*> all = survivors();
    const std::size_t round = whole_rounds();
    const TunedSet* due = nullptr;
    double needed = 0;
    for (std::size_t i = 0; i < all.size() && round < kMostRounds; ++i) {
      const TunedSet* one = all[(i + round) % all.size()];
      const std::vector<const Run*> runs = timed_runs(*one);
      if (runs.size() > round) continue;
      if (due == nullptr) due = one;
      if (!runs.empty()) needed += runs.back()->milliseconds / 1000.0;
    }
    if (due == nullptr || spent_ + needed > 0.95 * facts_.question.tune_seconds) return;
    next_ = {.purpose = Purpose::tune,
             .backend = base_.backend,
             .change = due->change,
             .timed = {Buffers::device},
             .activity =
                 formatted("round {} of up to {}: timing {}", round + 1, kMostRounds, due->name)};
  }

  void add_notes() {
    Words& notes = tuning_.notes;
    if (!tuning_.timed) {
      notes.emplace_back(
          base_.transfers.emulated
              ? "Without a GPU nothing was timed, so the sets are ranked by route alone."
              : "No round could be timed to its end, so the sets are ranked by route "
                "alone. --budget gives more time.");
    }
    if (!base_.between_nodes.tested)
      notes.emplace_back("Only one node was tried. For jobs on several, tune on two nodes.");
    std::set<std::string> devices;
    const auto& placements = base_.transfers.runs.front()->placements;
    for (const Placement& rank : placements) devices.insert(rank.host + rank.device_uuid);
    if (tuning_.timed && devices.size() < placements.size())
      notes.emplace_back("Ranks shared a GPU. With one each, the ranking may differ.");
  }

  const Facts& facts_;
  const Assessment& base_;
  Tuning tuning_{base_.backend};
  std::optional<Request> next_;
  double spent_ = 0;  ///< in seconds
};

}  // namespace

std::optional<Request> next_tuning_launch(const Facts& facts, const Assessments& assessments) {
  const Assessment* base = facts.question.tune_seconds > 0 ? baseline_of(assessments) : nullptr;
  return base != nullptr ? Tuner(facts, *base).next() : std::nullopt;
}

std::optional<Tuning> read_tuning(const Facts& facts, const Assessments& assessments) {
  const Assessment* base = facts.question.tune_seconds > 0 ? baseline_of(assessments) : nullptr;
  return base != nullptr ? std::optional(Tuner(facts, *base).result()) : std::nullopt;
}

}  // namespace gmd::inline diagnose
