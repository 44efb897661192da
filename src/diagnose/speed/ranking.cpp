// From the rounds of `tune` to places. A difference counts only if it is large and it repeats.
#include <cmath>

#include "diagnose/speed/tune.h"

namespace gmd::inline diagnose {
namespace {

/// With fewer than three rounds, little is known of the noise.
double margin_for(int rounds) { return rounds >= 3 ? 1.05 : 1.5; }

const Timing* find_like(const Round& round, const Timing& like) {
  return find_first(round, [&](const Timing& one) {
    return one.scope == like.scope && one.workload == like.workload && one.bytes == like.bytes;
  });
}

/// The median and the quartiles. Of five values those leave out the extremes, and of fewer they
/// are the extremes.
template <class T>
std::array<T, 3> spread_of(std::vector<T> values) {
  std::ranges::sort(values);
  const std::size_t outer = (values.size() - 1) / 4;
  return {values[values.size() / 2], values[outer], values[values.size() - 1 - outer]};
}

Round summarise(const std::vector<Round>& rounds) {
  Round summary = rounds.front();
  for (Timing& timing : summary) {
    std::vector<std::size_t> times;
    for (const Round& round : rounds) {
      if (const Timing* same = find_like(round, timing)) times.push_back(same->median);
    }
    std::tie(timing.median, timing.lower_quartile, timing.upper_quartile) =
        std::tuple_cat(spread_of(times));
  }
  return summary;
}

/// The geometric mean, so that each workload counts alike.
double speed_of(const Round& round, const Round& baseline) {
  double sum = 0;
  int count = 0;
  for (const Timing& usual : baseline) {
    const Timing* own = find_like(round, usual);
    if (own == nullptr || own->median == 0 || usual.median == 0) continue;
    sum += std::log(static_cast<double>(usual.median) / static_cast<double>(own->median));
    ++count;
  }
  return std::exp(sum / std::max(count, 1));
}

void add_speeds(std::vector<TunedSet>& sets, const std::vector<std::vector<Round>>& rounds) {
  Round reference;
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    if (rounds[i].empty()) continue;
    TunedSet& one = sets[i];
    one.timings = summarise(rounds[i]);
    one.rounds = static_cast<int>(rounds[i].size());
    if (reference.empty()) reference = one.timings;
    std::vector<double> speeds;
    for (const Round& round : rounds[i]) speeds.push_back(speed_of(round, reference));
    one.lowest_speed = std::ranges::min(speeds);
    one.highest_speed = std::ranges::max(speeds);
    one.speed = speed_of(one.timings, reference);
  }
}

int count_direct_routes(const TunedSet& one) {
  return int{is_direct(one.within_node)} + int{is_direct(one.between_nodes)};
}

bool beats(const TunedSet& one, const TunedSet& other) {
  if (!one.left_out.empty()) return false;
  if (one.rounds == 0) return count_direct_routes(one) > count_direct_routes(other);
  return one.speed > other.speed * margin_for(one.rounds) && one.lowest_speed > other.highest_speed;
}

std::string conclude(const Tuning& tuning, const TunedSet& winner, const TunedSet& baseline) {
  Words tied;
  for (const TunedSet& one : tuning.sets) {
    if (one.place == winner.place && &one != &winner) tied.push_back('"' + one.name + '"');
  }
  const std::string tie = tied.empty() ? "" : " It is a tie with " + join(tied, ", ") + '.';
  if (winner.is_baseline)
    return formatted("Keep the {}: no other set is {}.{}", winner.name,
                     tuning.timed ? "clearly faster" : "on a better route", tie);
  const std::string gain =
      baseline.place == 0 ? "the best of those that could be timed"
      : tuning.timed      ? formatted("{:.2f} times as fast as the {}", winner.speed, baseline.name)
                          : "on a better route than the " + baseline.name;
  return formatted("The winner is \"{}\", which is {}.{}{}", winner.name, gain, tie,
                   winner.caveat.empty() ? "" : " Take care: " + winner.caveat + '.');
}

}  // namespace

void rank_sets(Tuning& tuning, const std::vector<std::vector<Round>>& rounds) {
  std::vector<TunedSet>& all = tuning.sets;
  add_speeds(all, rounds);
  for (TunedSet& one : all) {
    const auto is_ahead = [&](const TunedSet& other) { return beats(other, one); };
    if (one.left_out.empty())
      one.place = 1 + static_cast<int>(std::ranges::count_if(all, is_ahead));
  }
  std::ranges::stable_sort(all, {}, [](const TunedSet& one) {
    return std::tuple(one.place == 0, one.place, -one.speed);
  });
  const TunedSet& baseline = *std::ranges::find_if(all, &TunedSet::is_baseline);
  // Of the unbeaten sets, the one that changes least. Any other has to beat the baseline.
  const auto winner = std::ranges::min_element(all, {}, [&](const TunedSet& one) {
    return std::tuple(one.place != 1, !beats(one, baseline) && !(one.is_baseline && one.place == 1),
                      !one.caveat.empty(), one.change.env.size() + one.change.unset.size());
  });
  winner->is_winner = winner->place == 1;
  tuning.conclusion =
      winner->is_winner ? conclude(tuning, *winner, baseline) : "No set could be timed.";
}

}  // namespace gmd::inline diagnose
