#include "diagnose/blame.h"

#include <csignal>

namespace gmd::inline diagnose {
namespace {

/// A rank that trips takes its partner with it, so signs differ in how much they say.
struct Sign {
  int weight = 0;
  std::string what;
};

constexpr int kCause = 4;
constexpr int kCauseOrEffect = 1;

Sign sign_of(const DeathReport& death) {
  const bool crashed = death.how == Death::signal && death.signal != SIGABRT;
  return {crashed ? kCause : death.waiting ? 0 : kCauseOrEffect, describe(death)};
}

Sign sign_at_start(const RankLog& rank) {
  if (!rank.load_error.empty()) return {kCause, rank.load_error};
  if (rank.device && rank.device->status != DeviceStatus::ready)
    return {kCause, rank.device->detail};
  // One rank that hangs or aborts in MPI_Init makes all the others do so.
  const bool crashed = rank.steps.empty() && rank.death && sign_of(*rank.death).weight == kCause;
  return crashed && rank.phase < Phase::finalizing ? sign_of(*rank.death) : Sign{};
}

Sign sign_in_step(const RankLog& rank, const Step& step) {
  const auto event = std::find_if(rank.steps.begin(), rank.steps.end(),
                                  [&](const StepEvent& one) { return one.step == step; });
  if (event == rank.steps.end() || event->relayed) return {};
  if (event->outcome == Outcome::host_access)
    return {kCause, "the MPI used device memory as host memory"};
  if (!event->detail.empty()) return {kCauseOrEffect, event->detail};
  return rank.death && event + 1 == rank.steps.end() && rank.phase < Phase::finalizing
             ? sign_of(*rank.death)
             : Sign{};
}

struct Score {
  int ranks = 0;
  int causes = 0;  ///< ranks with a sign of kCause
  double weight = 0;
  Sign heaviest;

  [[nodiscard]] double mean() const { return weight / ranks; }
};

using Scores = std::map<std::string, Score>;

Scores score_hosts(const Run& run, const std::function<Sign(const RankLog&)>& read) {
  Scores scores;
  for (const RankLog& rank : run.ranks) {
    const Sign sign = read(rank);
    Words hosts = rank.alike;
    hosts.push_back(rank.host);
    for (const std::string& host : hosts) {
      Score& score = scores[host];
      ++score.ranks;
      score.causes += sign.weight == kCause ? 1 : 0;
      score.weight += sign.weight;
      if (sign.weight > score.heaviest.weight) score.heaviest = sign;
    }
  }
  return scores;
}

/// With `only_worst`, hosts count only if their ranks weigh the most on average.
std::optional<Blame> blame_some(const Scores& scores, bool only_worst) {
  double worst = 0;
  for (const auto& [host, score] : scores) worst = std::max(worst, score.mean());
  Blame blame;
  for (const auto& [host, score] : scores) {
    if (score.weight == 0 || (only_worst && score.mean() < worst)) continue;
    blame.hosts.push_back(host);
    if (score.mean() == worst) blame.what = score.heaviest.what;
  }
  if (blame.hosts.empty() || blame.hosts.size() == scores.size()) return std::nullopt;
  return blame;
}

std::optional<Blame> blame_in_step(const Run& run, const Step& step) {
  const auto stalled = [&](const RankLog& rank) {
    return rank.death && rank.death->how == Death::stall && !rank.steps.empty() &&
           rank.steps.back().step == step;
  };
  // In a hang, every rank that is still alive says so.
  if (std::any_of(run.ranks.begin(), run.ranks.end(), stalled)) {
    const auto silent = [](const RankLog& rank) {
      return rank.death ? Sign{} : Sign{kCause, "a rank fell silent"};
    };
    if (auto blame = blame_some(score_hosts(run, silent), false)) return blame;
  }
  Scores scores = score_hosts(run, [&](const RankLog& rank) { return sign_in_step(rank, step); });
  if (step.scope == Scope::within_node) {
    std::erase_if(scores, [](const auto& entry) { return entry.second.ranks < 2; });
    return blame_some(scores, false);
  }
  // A fault of the MPI itself strikes the first sender of every pair.
  int margin = 0;
  for (const auto& [host, score] : scores) margin += score.ranks - 2 * score.causes;
  return margin > 0 ? blame_some(scores, true) : std::nullopt;
}

}  // namespace

std::optional<Blame> find_blame(const Transfers& transfers) {
  if (transfers.runs.empty()) return std::nullopt;
  if (auto blame = blame_some(score_hosts(*transfers.runs.back(), sign_at_start), false))
    return blame;
  for (const auto& [index, cell] : transfers.cells) {
    const Step step = cell.outcome.step;
    if (!is_core(step.operation) || step.memory > Memory::reallocated) break;
    if (cell.outcome.result > Result::inconclusive) continue;
    for (const Run* run : transfers.runs) {
      auto blame = blame_in_step(*run, step);
      if (!blame) continue;
      blame->what =
          fmt::format("{} {}, {}", call_name(step.operation), title_of(step.scope), blame->what);
      return blame;
    }
    break;
  }
  return std::nullopt;
}

}  // namespace gmd::inline diagnose
