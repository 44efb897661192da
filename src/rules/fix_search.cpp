#include "rules/fix_search.h"

#include "rules/launch_settings.h"

namespace gmd::inline rules {
namespace {

void apply_change(Facts& facts, const Change& change) {
  for (Settings* settings : {&facts.settings, &facts.parameters}) {
    std::erase_if(*settings, [&](const Setting& one) {
      return has(change.unset, one.name) ||
             std::ranges::count(change.env, one.name, [](auto& set) { return set.first; }) > 0;
    });
  }
  for (const auto& [name, value] : change.env) put_setting(facts.settings, {name, value});
  for (const Setting& setting : launch_line_settings(change.launcher_args))
    put_setting(facts.settings, setting);
}

class Search {
 public:
  /// Queries are left out, since they were answered under other settings.
  Search(const Facts& facts, Backend backend)
      : own_(facts), facts_{static_cast<const FileFacts&>(facts), {}}, backend_(backend) {}

  /// Faults can hide each other, so each round fixes those that the last one uncovered.
  std::optional<CandidateFix> complete(Change change) {
    constexpr int kMostRounds = 5;
    for (int round = 0; round <= kMostRounds; ++round) {
      Prediction prediction = predict_under(change);
      if (prediction.verdict() == Verdict::yes) return CandidateFix{change, std::move(prediction)};
      const Change before = change;
      for (const Finding& cause : prediction.worse_path().causes) change.merge(cause.fix.change);
      if (change == before) break;
    }
    return std::nullopt;
  }

  void drop_needless(CandidateFix& fix) {
    for (std::size_t i = fix.change.env.size(); i-- > 0 && fix.change.env.size() > 1;) {
      Change smaller = fix.change;
      smaller.env.erase(smaller.env.begin() + static_cast<std::ptrdiff_t>(i));
      if (Prediction prediction = predict_under(smaller); prediction.verdict() == Verdict::yes)
        fix = {smaller, std::move(prediction)};
    }
  }

  /// With the doubts about settings that no rule reads. The search leaves those out, since a probe
  /// may well pass in spite of them.
  CandidateFix vetted(const Change& change) {
    apply(change);
    return {change, predict(facts_, backend_)};
  }

 private:
  void apply(const Change& change) {
    facts_.settings = own_.settings;
    facts_.parameters = own_.parameters;
    apply_change(facts_, change);
  }

  Prediction predict_under(const Change& change) {
    apply(change);
    return predict_by_rules(facts_, backend_);
  }

  const Facts& own_;
  Facts facts_;
  Backend backend_;
};

}  // namespace

Facts facts_under(const Facts& facts, const Change& change) {
  Facts changed{static_cast<const FileFacts&>(facts), {}};
  apply_change(changed, change);
  return changed;
}

TracedDetours trace_detours(const Facts& facts, Backend backend, const Change& change) {
  constexpr int kMostRounds = 5;
  Facts changed = facts_under(facts, change);
  TracedDetours traced;
  for (int round = 0; round < kMostRounds; ++round) {
    const Path path = predict_by_rules(changed, backend).within;
    traced.without_them = path.point_to_point == Answer::no ? Route::staged : path.route;
    if (path.detours.empty()) break;
    append(traced.detours, path.detours);
    for (const Detour& one : path.detours)
      apply_change(changed, {.env = {{one.setting.name, one.cure.value()}}});
  }
  return traced;
}

std::vector<CandidateFix> candidate_fixes(const Facts& facts, Backend backend) {
  Search search(facts, backend);
  auto best = search.complete({});
  if (!best) return {};
  search.drop_needless(*best);
  std::vector<CandidateFix> fixes{search.vetted(best->change)};
  Change without_doubts = best->change;
  for (const Finding& doubt : fixes.front().prediction.worse_path().causes)
    without_doubts.merge(doubt.fix.change);
  if (without_doubts != best->change) fixes.push_back(search.vetted(without_doubts));
  for (const Change& slower : best->prediction.within.slower_routes) {
    Change combined = best->change;
    combined.merge(slower);
    const auto whole = search.complete(combined);
    if (whole && std::ranges::count(fixes, whole->change, &CandidateFix::change) == 0)
      fixes.push_back(search.vetted(whole->change));
  }
  return fixes;
}

}  // namespace gmd::inline rules
