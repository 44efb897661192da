// What is timed. Each workload fills its buffers, and gives the work of one repetition.
#pragma once

#include <functional>

#include "probe/operation_base.h"

namespace gmd::probe {

struct Work {
  std::function<void()> repeat;
  std::function<void()> check;
  std::size_t messages = 1;  ///< the time is given for one
};

/// `bounce` is pinned memory on which each message is staged, or null.
template <class Abi>
Work ping_pong(const OperationBase<Abi>& it, BufferPool& pool, int* bounce) {
  using Handle = typename Abi::Handle;
  const auto send = it.mpi.template bind<const int*, int, Handle, int, int, Handle>("MPI_Send");
  const auto receive =
      it.mpi.template bind<int*, int, Handle, int, int, Handle, decltype(Abi::kStatusIgnore)>(
          "MPI_Recv");
  const auto move = [=, &it, &pool, out = it.source(it.count),
                     in = it.target(it.count)](bool sends) {
    if (sends && bounce != nullptr) pool.device().copy(bounce, out, it.step.bytes);
    if (sends)
      return send(bounce != nullptr ? bounce : out, it.length, it.mpi.int_type, it.next, 0,
                  it.comm);
    receive(bounce != nullptr ? bounce : in, it.length, it.mpi.int_type, it.next, 0, it.comm,
            Abi::kStatusIgnore);
    if (bounce != nullptr) pool.device().copy(in, bounce, it.step.bytes);
  };
  return {[move, first = it.rank == 0] {
            move(first);
            move(!first);
          },
          [&it] { it.data.expect(it.count, it.from(it.previous)); }, 2};
}

/// As in OSU's osu_bw: many sends of one buffer are under way at once, and one reply ends them.
template <class Abi>
Work window(const OperationBase<Abi>& it) {
  using Handle = typename Abi::Handle;
  const bool sends = it.rank == 0;
  const std::size_t messages = it.step.bytes < kMiB ? 64 : 16;
  const auto start = it.mpi.template bind<int*, int, Handle, int, int, Handle, Handle*>(
      sends ? "MPI_Isend" : "MPI_Irecv");
  const auto wait = it.mpi.template bind<int, Handle*, decltype(Abi::kStatusIgnore)>("MPI_Waitall");
  const auto meet = it.mpi.template bind<Handle>("MPI_Barrier");
  return {[=, &it, buffer = sends ? it.source(it.count) : it.target(it.count),
           requests = std::vector<Handle>(messages)]() mutable {
            for (Handle& request : requests)
              start(buffer, it.length, it.mpi.int_type, it.next, 0, it.comm, &request);
            wait(static_cast<int>(messages), requests.data(), Abi::kStatusIgnore);
            meet(it.comm);
          },
          [&it] { it.data.expect(it.rank == 0 ? 0 : it.count, it.from(0)); }, messages};
}

template <class Abi>
Work large_allreduce(const OperationBase<Abi>& it) {
  return {[&it, out = it.source(it.count), in = it.target(it.count)] {
            it.mpi("MPI_Allreduce", out, in, it.length, it.mpi.int_type, it.mpi.sum, it.comm);
          },
          [&it] { it.data.expect(it.count, it.summed(it.size)); }};
}

/// The first rank copies from `peer`, which is the send buffer of the second.
template <class Abi>
Work plain_copy(const OperationBase<Abi>& it, BufferPool& pool, const void* peer) {
  static_cast<void>(it.source(it.count));
  return {[=, &it, &pool, in = it.target(it.count)] {
            if (it.rank == 0) pool.device().copy(in, peer, it.step.bytes);
          },
          [&it] { it.data.expect(it.rank == 0 ? it.count : 0, it.from(1)); }};
}

}  // namespace gmd::probe
