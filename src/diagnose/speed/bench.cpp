#include "diagnose/speed/bench.h"

namespace gmd::inline diagnose {
namespace {

/// Within this, two timings count as equal.
constexpr double kMargin = 1.05;

const Run* bench_run(const Facts& facts, Backend backend, bool switched_off) {
  const Run* last = nullptr;
  for (const Run& run : facts.runs) {
    if (run.purpose == Purpose::bench && run.backend == backend &&
        run.change.empty() != switched_off)
      last = &run;
  }
  return last;
}

bool is_slower(const Timing& timing, const Timing& than, double margin = kMargin) {
  return static_cast<double>(timing.median) > static_cast<double>(than.median) * margin;
}

std::optional<std::size_t> first_lasting_win(const BenchScope& scope) {
  std::optional<std::size_t> from;
  for (const Timing& device : scope.timings) {
    const Timing* staged = scope.find(Buffers::staged, device.bytes);
    if (device.buffers != Buffers::device || staged == nullptr) continue;
    from = is_slower(*staged, device) ? std::optional(from.value_or(device.bytes)) : std::nullopt;
  }
  return from;
}

}  // namespace

std::pair<std::vector<Buffers>, std::string> what_to_time(const Assessment& own) {
  const Transfers& transfers = own.transfers;
  if (transfers.scopes.empty()) return {{}, "no job could be started"};
  if (transfers.emulated || rank_without_device(*transfers.runs.back()) != nullptr)
    return {{Buffers::host}, "device buffers are timed only on a real GPU"};
  if (sends_work(own.tested())) return {{Buffers::host, Buffers::staged, Buffers::device}, ""};
  return {{Buffers::host, Buffers::staged}, "this MPI was not shown to take device buffers"};
}

Bench read_bench(const Facts& facts, const Assessment& own) {
  const Backend backend = own.backend;
  Bench bench{.backend = backend, .omitted = what_to_time(own).second};
  const Run* run = bench_run(facts, backend, false);
  if (run == nullptr) return bench;
  if (run->ending != Ending::exited || run->status != 0)
    bench.omitted = "the timed job ended early; -v shows its output";
  for (const Timing& timing : run->timings) {
    if (timing.wrong_data) {
      bench.omitted = timing.workload == Workload::plain_copy
                          ? "the driver's own copy between the two ranks' GPUs gave wrong data, so "
                            "leave IPC off, and have the node checked"
                          : formatted("messages of {} arrived wrong", format_bytes(timing.bytes));
    } else if (timing.workload != Workload::plain_copy) {
      if (bench.scopes.empty() || bench.scopes.back().scope != timing.scope)
        bench.scopes.push_back({timing.scope});
      bench.scopes.back().timings.push_back(timing);
    } else if (!bench.scopes.empty()) {
      bench.scopes.back().ceiling = timing;
    }
  }
  for (BenchScope& scope : bench.scopes) {
    scope.wins_from = first_lasting_win(scope);
    const Timing* by_mpi =
        scope.ceiling ? scope.find(Buffers::device, scope.ceiling->bytes) : nullptr;
    if (by_mpi != nullptr && by_mpi->median > 0)
      scope.share_of_ceiling =
          static_cast<double>(scope.ceiling->median) / static_cast<double>(by_mpi->median);
  }
  if (const Run* off = bench_run(facts, backend, true); off != nullptr && !off->timings.empty())
    bench.with_support_off = off->timings.front();
  return bench;
}

Findings bench_findings(const Bench& bench) {
  Findings found;
  for (const BenchScope& scope : bench.scopes) {
    const Timing& last = scope.timings.back();
    const Timing* staged = scope.find(Buffers::staged, last.bytes);
    if (last.buffers == Buffers::device && staged != nullptr && !scope.wins_from) {
      found.push_back(
          {.id = FindingId::no_faster_than_staging,
           .summary = formatted("Large device buffers are no faster {} than staging them yourself",
                                title_of(scope.scope)),
           .evidence = {{formatted("{}: {} ns against {} ns", format_bytes(last.bytes), last.median,
                                   staged->median)}},
           .fix = {"The MPI probably stages too. Check IPC within a node, and GPUDirect RDMA "
                   "between nodes."},
           .backend = bench.backend});
    }
    const auto& off = bench.with_support_off;
    const Timing* on =
        off && off->scope == scope.scope ? scope.find(Buffers::host, off->bytes) : nullptr;
    if (on == nullptr || !is_slower(*on, *off, 1.25) || on->lower_quartile <= off->upper_quartile)
      continue;
    found.push_back({.id = FindingId::gpu_support_slows_host_messages,
                     .summary = "GPU support slows small host messages by more than a quarter",
                     .evidence = {{formatted("{}: {} ns with it, {} ns without",
                                             format_bytes(on->bytes), on->median, off->median)}},
                     .fix = {"Switch it off for jobs that send no device buffers."},
                     .backend = bench.backend});
  }
  return found;
}

}  // namespace gmd::inline diagnose
