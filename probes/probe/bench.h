// Times a ping-pong between the first rank and its partner in each scope.
#pragma once

#include <unistd.h>

#include "probe/exchange.h"
#include "probe/session.h"

namespace gmd::probe {

template <class Abi>
class Bench {
  using Clock = std::chrono::steady_clock;
  using Handle = typename Abi::Handle;
  using Status = decltype(Abi::kStatusIgnore);

 public:
  Bench(const Session<Abi>& session, BufferPool& pool, std::chrono::seconds stall)
      : session_(session), pool_(pool), stall_(stall) {}

  void run(const std::vector<Buffers>& kinds) {
    for (const auto& [scope, group] :
         kinds.empty() ? decltype(session_.groups){} : session_.groups) {
      // One pair at a time, so that no two compete for a link.
      int first = session_.world.rank;
      session_.mpi("MPI_Bcast", &first, 1, session_.mpi.int_type, 0, group.comm);
      for (const Buffers buffers : kinds) {
        if (buffers != Buffers::host && !session_.all_have_devices) continue;
        for (const std::size_t bytes : kSizes) {
          set_deadline(stall_);
          if (first == 0 && group.size > 1 && group.rank < 2) measure(scope, group, buffers, bytes);
          wait_without_spinning();
        }
      }
    }
  }

 private:
  static constexpr std::array<std::size_t, 11> kSizes{
      8, 64, 256, kKiB, 4 * kKiB, 16 * kKiB, 64 * kKiB, 256 * kKiB, kMiB, 4 * kMiB, 8 * kMiB};
  static constexpr std::size_t kWarmUps = 4;
  static constexpr std::size_t kSamples = 21;

  void measure(Scope scope, const Group<Abi>& group, Buffers buffers, std::size_t bytes) {
    const auto get = [&](Allocation allocation, Side side) {
      return pool_.get(allocation, side, kSizes.back() / sizeof(int));
    };
    const Allocation sent_from = buffers == Buffers::host     ? Allocation::host
                                 : buffers == Buffers::device ? Allocation::device
                                                              : Allocation::pinned;
    int* out = get(sent_from, Side::send);
    int* in = get(sent_from, Side::receive);
    // Pages that were never written all share one frame, and would be read from the cache.
    if (sent_from != Allocation::device) std::fill_n(out, bytes / sizeof(int), 1);
    int* on_device = buffers == Buffers::staged ? get(Allocation::device, Side::send) : nullptr;
    const auto count = static_cast<int>(bytes / sizeof(int));
    const Mpi<Abi>& mpi = session_.mpi;
    const auto send = mpi.template bind<const int*, int, Handle, int, int, Handle>("MPI_Send");
    const auto receive = mpi.template bind<int*, int, Handle, int, int, Handle, Status>("MPI_Recv");
    const auto move = [&](bool sends) {
      if (sends && on_device != nullptr) pool_.device().copy(out, on_device, bytes);
      if (sends) return send(out, count, mpi.int_type, 1 - group.rank, 0, group.comm);
      receive(in, count, mpi.int_type, 1 - group.rank, 0, group.comm, Abi::kStatusIgnore);
      if (on_device != nullptr) pool_.device().copy(on_device, in, bytes);
    };

    const std::size_t trips = std::clamp<std::size_t>(4 * kMiB / bytes, 2, 1000);
    std::array<std::size_t, kWarmUps + kSamples> samples{};
    for (std::size_t& sample : samples) {
      set_deadline(stall_);
      const auto start = Clock::now();
      for (std::size_t trip = 0; trip < 2 * trips; ++trip)
        move((trip % 2 == 0) == (group.rank == 0));
      sample = static_cast<std::size_t>(std::chrono::nanoseconds(Clock::now() - start).count()) /
               (2 * trips);
    }
    const auto kept = std::span(samples).subspan(kWarmUps);
    std::sort(kept.begin(), kept.end());
    if (group.rank == 0)
      emit(Timing{scope, buffers, bytes, kept[kSamples / 2], kept[kSamples / 4],
                  kept[kSamples * 3 / 4]});
  }

  /// Ranks that spin in a barrier would take cores and memory bandwidth from the pair.
  void wait_without_spinning() {
    Handle request{};
    session_.mpi("MPI_Ibarrier", session_.mpi.world, &request);
    for (int done = 0; done == 0; usleep(500)) {
      set_deadline(stall_);
      session_.mpi("MPI_Test", &request, &done, Abi::kStatusIgnore);
    }
  }

  const Session<Abi>& session_;
  BufferPool& pool_;
  const std::chrono::seconds stall_;
};

}  // namespace gmd::probe
