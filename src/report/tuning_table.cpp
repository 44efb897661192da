#include "report/tuning_table.h"

#include "model/formatted.h"
#include "report/timings.h"

namespace gmd::inline report {
namespace {

std::string heading_of(const Timing& timing) {
  return pick<std::string>(timing.workload,
                           {{Workload::ping_pong, "latency"}, {Workload::allreduce, "allreduce"}},
                           format_bytes(timing.bytes));
}

std::string cell_of(const Timing& timing) {
  const double value = pick(timing.workload,
                            {{Workload::window, gigabytes_per_second(timing)},
                             {Workload::allreduce, microseconds_of(timing) / 1000}},
                            microseconds_of(timing));
  return formatted("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0);
}

}  // namespace

std::vector<Words> tuning_table(const Tuning& tuning, Scope scope) {
  std::vector<Words> rows;
  bool was_tried = false;
  for (const TunedSet& set : tuning.sets) {
    if (set.place == 0) continue;
    const Route route = scope == Scope::within_node ? set.within_node : set.between_nodes;
    Words header{"#", "settings", "route"};
    Words row{std::to_string(set.place), set.name,
              route == Route::unknown ? "not seen" : std::string(name_of(route))};
    for (const Timing& timing : set.timings) {
      if (timing.scope != scope) continue;
      header.push_back(heading_of(timing));
      row.push_back(cell_of(timing));
    }
    was_tried = was_tried || route != Route::unknown || row.size() > 3;
    if (tuning.timed) {
      header.emplace_back("speed");
      row.push_back(formatted("{:.2f}", set.speed));
    }
    if (rows.empty()) rows.push_back(header);
    row.resize(rows.front().size());
    rows.push_back(row);
  }
  return was_tried ? rows : std::vector<Words>{};
}

Words tuning_remarks(const Tuning& tuning) {
  Words remarks;
  if (tuning.timed && !tuning.sets.empty()) {
    remarks.push_back(formatted(
        "Latency is in microseconds, the two bandwidths are in GB/s, and the allreduce of 8 MiB is "
        "in milliseconds. Each is the median of {} round{}. Speed is the mean gain over all of "
        "them. Sets with the same number are a tie.",
        tuning.sets.front().rounds, tuning.sets.front().rounds == 1 ? "" : "s"));
  }
  for (const TunedSet& set : tuning.sets) {
    if (!set.left_out.empty())
      remarks.push_back(formatted("\"{}\" is left out, since {}.", set.name, set.left_out));
  }
  append(remarks, tuning.notes);
  return remarks;
}

std::string describe_change(const Change& change) {
  Words parts;
  for (const auto& [name, value] : change.env) parts.push_back(name + '=' + quote_shell(value));
  for (const std::string& name : change.unset) parts.push_back("unset " + name);
  return parts.empty() ? "no change" : join(parts, " ");
}

}  // namespace gmd::inline report
