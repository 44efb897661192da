// Times workloads between the first rank and its partner in each scope, and checks their data.
#pragma once

#include <unistd.h>

#include "probe/session.h"
#include "probe/workloads.h"

namespace gmd::probe {

template <class Abi>
class Bench {
  using Clock = std::chrono::steady_clock;
  using Handle = typename Abi::Handle;
  using Prepare = std::function<Work(const OperationBase<Abi>&)>;

 public:
  Bench(const Session<Abi>& session, BufferPool& pool, const Orders& orders)
      : session_(session), mpi_(session.mpi), pool_(pool), orders_(orders) {}

  void run() {
    if (orders_.timed.empty()) return;
    for (const auto& [scope, group] : session_.groups) {
      // One pair at a time, so that no two compete for a link.
      int first = session_.world.rank;
      mpi_("MPI_Bcast", &first, 1, mpi_.int_type, 0, group.comm);
      const bool is_timed = first == 0 && group.size > 1;
      const Group<Abi> pair = session_.split(int{is_timed && group.rank < 2}, session_.world.rank);
      if (is_timed && group.rank < 2)
        orders_.purpose == Purpose::tune ? tune(scope, pair) : bench(scope, pair);
      wait_without_spinning();
      const bool takes_all = scope == Scope::between_nodes;
      if (orders_.purpose == Purpose::tune && session_.all_have_devices && (is_timed || takes_all))
        measure({scope, Buffers::device, kLargest, Workload::allreduce},
                takes_all ? session_.world : group, large_allreduce<Abi>);
      wait_without_spinning();
    }
  }

 private:
  static constexpr std::size_t kLargest = 8 * kMiB;
  static constexpr std::array<std::size_t, 11> kSizes{
      8, 64, 256, kKiB, 4 * kKiB, 16 * kKiB, 64 * kKiB, 256 * kKiB, kMiB, 4 * kMiB, kLargest};
  static constexpr std::chrono::milliseconds kSampleTime{3};

  void bench(Scope scope, const Group<Abi>& pair) {
    for (const Buffers buffers : orders_.timed) {
      if (buffers != Buffers::host && !session_.all_have_devices) continue;
      for (const std::size_t bytes : kSizes) time_ping_pong({scope, buffers, bytes}, pair);
    }
    if (scope == Scope::within_node && has(orders_.timed, Buffers::device) &&
        session_.all_have_devices)
      time_plain_copy(pair);
  }

  void tune(Scope scope, const Group<Abi>& pair) {
    if (!session_.all_have_devices) return;
    time_ping_pong({scope, Buffers::device, kSizes.front()}, pair);
    for (const std::size_t bytes : {64 * kKiB, 4 * kMiB})
      measure({scope, Buffers::device, bytes, Workload::window}, pair, window<Abi>);
  }

  void time_ping_pong(const Timing& timing, const Group<Abi>& pair) {
    int* bounce = timing.buffers == Buffers::staged
                      ? pool_.get(Allocation::pinned, Side::send, kLargest / sizeof(int))
                      : nullptr;
    measure(timing, pair, [&](const auto& it) { return ping_pong(it, pool_, bounce); });
  }

  /// The buffers are new, so that the MPI has no mapping of them.
  void time_plain_copy(const Group<Abi>& pair) {
    pool_.retire();
    Device& device = pool_.device();
    IpcHandle handle =
        device.share(pool_.get(Allocation::device, Side::send, kLargest / sizeof(int)));
    mpi_("MPI_Bcast", &handle, int{sizeof handle}, mpi_.byte_type, 1, pair.comm);
    void* peer = pair.rank == 0 ? device.open(handle) : nullptr;
    if (largest(int{peer != nullptr}, pair) == 0) return;
    measure({Scope::within_node, Buffers::device, kLargest, Workload::plain_copy}, pair,
            [&](const auto& it) { return plain_copy(it, pool_, peer); });
    if (peer != nullptr) device.close(peer);
  }

  /// Each sample has new data. The first two warm up, and show how many repetitions one needs.
  void measure(Timing timing, const Group<Abi>& group, const Prepare& prepare) {
    const Step step{Operation::send_recv,
                    timing.buffers == Buffers::host ? Memory::host : Memory::device, timing.bytes,
                    timing.scope};
    Exchange exchange(pool_, step, group.size, Allocation::device);
    const OperationBase<Abi> it{mpi_, exchange, step, group.comm, group.rank, group.size};
    int repetitions = 1;
    std::size_t messages = 1;
    const auto take_sample = [&] {
      set_deadline(std::chrono::seconds(orders_.stall_seconds));
      exchange.change_pattern();
      const Work work = prepare(it);
      messages = work.messages;
      mpi_("MPI_Barrier", group.comm);
      const auto start = Clock::now();
      for (int i = 0; i < repetitions; ++i) work.repeat();
      const auto each = (Clock::now() - start) / repetitions + std::chrono::nanoseconds(1);
      mpi_("MPI_Barrier", group.comm);
      work.check();
      return each;
    };
    take_sample();
    const auto fitting = static_cast<int>(std::min<long>(kSampleTime / take_sample(), 1000));
    repetitions = std::max(-largest(-fitting, group), 1);
    std::vector<std::size_t> samples(orders_.purpose == Purpose::tune ? 5 : 21);
    for (std::size_t& sample : samples)
      sample = static_cast<std::size_t>(std::chrono::nanoseconds(take_sample()).count()) / messages;
    std::ranges::sort(samples);
    timing.median = samples[samples.size() / 2];
    timing.lower_quartile = samples[samples.size() / 4];
    timing.upper_quartile = samples[samples.size() * 3 / 4];
    timing.wrong_data = largest(int{exchange.outcome() != Outcome::ok}, group) != 0;
    if (group.rank == 0) emit(timing);
  }

  [[nodiscard]] int largest(int own, const Group<Abi>& group) const {
    int all = 0;
    mpi_("MPI_Allreduce", &own, &all, 1, mpi_.int_type, mpi_.max, group.comm);
    return all;
  }

  /// Ranks that spin in a barrier would take cores and memory bandwidth from the pair.
  void wait_without_spinning() {
    Handle request{};
    mpi_("MPI_Ibarrier", mpi_.world, &request);
    for (int done = 0; done == 0; usleep(500)) {
      set_deadline(std::chrono::seconds(orders_.stall_seconds));
      mpi_("MPI_Test", &request, &done, Abi::kStatusIgnore);
    }
  }

  const Session<Abi>& session_;
  const Mpi<Abi>& mpi_;
  BufferPool& pool_;
  const Orders& orders_;
};

}  // namespace gmd::probe
