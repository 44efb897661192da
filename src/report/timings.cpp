#include "report/timings.h"

#include "model/formatted.h"

namespace gmd::inline report {

TimingAxes axes_of(const BenchScope& scope) {
  TimingAxes axes;
  for (const Timing& timing : scope.timings) {
    add_once(axes.buffers, timing.buffers);
    add_once(axes.sizes, timing.bytes);
  }
  return axes;
}

double microseconds_of(const Timing& timing) {
  return static_cast<double>(std::max<std::size_t>(timing.median, 1)) / 1000;
}

double gigabytes_per_second(const Timing& timing) {
  return static_cast<double>(timing.bytes) / microseconds_of(timing) / 1000;
}

std::string describe_win(std::size_t from_bytes) {
  return "Device buffers beat staging from " + format_bytes(from_bytes) + '.';
}

std::string describe_ceiling(const BenchScope& scope) {
  const Timing& ceiling = scope.ceiling.value();
  return formatted(
      "A plain copy of {} between these ranks' GPUs reaches {:.2f} GB/s.{}",
      format_bytes(ceiling.bytes), gigabytes_per_second(ceiling),
      scope.share_of_ceiling
          ? formatted(
                " The MPI gets {:.0f}% of that{}.", 100 * *scope.share_of_ceiling,
                *scope.share_of_ceiling > 1.1 ? ", so it has found a faster way than one copy" : "")
          : "");
}

Words notes_on(const Bench& bench) {
  Words notes;
  if (const auto& off = bench.with_support_off; off && !bench.scopes.empty()) {
    if (const Timing* on = bench.scopes.front().find(Buffers::host, off->bytes)) {
      notes.push_back(
          formatted("A host message of {} takes {} ns with GPU support on, and {} ns with it off.",
                    format_bytes(on->bytes), on->median, off->median));
    }
  }
  if (!bench.omitted.empty()) notes.push_back("Not everything was timed: " + bench.omitted + '.');
  return notes;
}

}  // namespace gmd::inline report
