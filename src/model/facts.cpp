#include "model/facts.h"

namespace gmd {

bool formed_one_job(const Run& run) {
  const auto size = static_cast<int>(run.rank_hosts().size());
  return size >= 2 && (run.ranks_asked == 0 || run.ranks_asked == size) &&
         std::all_of(run.ranks.begin(), run.ranks.end(),
                     [&](const RankLog& rank) { return rank.world_size == size; });
}

bool was_launched(const Facts& facts, Backend backend) {
  return std::ranges::any_of(facts.runs, [&](const Run& run) {
    return run.purpose == Purpose::transfer && run.backend == backend && run.change.empty();
  });
}

LaunchEvidence launch_evidence(const Facts& facts, Backend backend, const Change& change) {
  bool formed = false;
  bool real = true;
  bool described = true;
  bool stepped = false;
  for (const Run& run : facts.runs) {
    if (run.purpose != Purpose::transfer || run.backend != backend || run.change != change)
      continue;
    formed = formed || formed_one_job(run);
    // Where the record is lost, nothing shows that the device was real.
    for (const RankLog& rank : run.ranks) {
      described = described && rank.device;
      stepped = stepped || !rank.steps.empty();
      real = real && rank.device && !rank.device->emulated;
    }
  }
  if (!formed || !stepped) return {};
  return {real ? Evidence::device : Evidence::emulated, described};
}

const Run* describing_run(const Facts& facts, std::optional<Backend> backend) {
  const Run* best = nullptr;
  const auto described = [](const Run* run) {
    std::size_t count = 0;
    for (const NodeGroup& group : run->nodes) count += group.hosts.size();
    return count;
  };
  for (const Run& run : facts.runs) {
    const bool fits = run.purpose == Purpose::transfer && run.change.empty() &&
                      backend.value_or(run.backend) == run.backend;
    if (fits && described(&run) > (best != nullptr ? described(best) : 0)) best = &run;
  }
  return best;
}

}  // namespace gmd
