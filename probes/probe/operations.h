// Every operation, written once for all ABIs and all kinds of memory. Those that are neither sends
// nor collectives are here.
#pragma once

#include "probe/collectives.h"
#include "probe/open_files.h"
#include "probe/sends.h"

namespace gmd::probe {

/// Put writes to the next rank's window, Get reads the previous one's, Accumulate adds to the next.
template <class Abi>
void one_sided(const OperationBase<Abi>& it) {
  const bool gets = it.is(Operation::get) || it.is(Operation::get_from_host);
  const bool adds = it.is(Operation::accumulate);
  const auto type = it.mpi.int_type;
  int* out = it.source(it.count);
  int* in = adds ? it.in_place() : it.target(it.count);
  constexpr std::ptrdiff_t kStart = 0;
  typename Abi::Handle window{};
  it.mpi("MPI_Win_create", gets ? out : in, static_cast<std::ptrdiff_t>(it.step.bytes), 1,
         it.mpi.no_info, it.comm, &window);
  it.mpi("MPI_Win_set_errhandler", window, it.mpi.errors_return);
  it.mpi("MPI_Win_fence", 0, window);
  if (adds) {
    it.mpi("MPI_Accumulate", out, it.length, type, it.next, kStart, it.length, type, it.mpi.sum,
           window);
  } else {
    it.mpi(it.call.c_str(), gets ? in : out, it.length, type, gets ? it.previous : it.next, kStart,
           it.length, type, window);
  }
  it.mpi("MPI_Win_fence", 0, window);
  it.mpi("MPI_Win_free", &window);
  it.data.expect(it.count, [&, sent = it.from(it.previous), own = it.from(it.rank)](std::size_t i) {
    return sent(i) + (adds ? own(i) : 0);
  });
}

/// Each rank writes a file of its own, since nodes may share no file system.
template <class Abi>
void file_write(const OperationBase<Abi>& it) {
  const ScratchFile scratch;
  void* file = nullptr;
  it.mpi("MPI_File_open", it.mpi.self, scratch.path().c_str(), Abi::kModeReadWrite, it.mpi.no_info,
         &file);
  it.mpi("MPI_File_write", file, it.source(it.count), it.length, it.mpi.int_type,
         Abi::kStatusIgnore);
  it.mpi("MPI_File_close", &file);
  std::vector<int> written(it.count, kUntouched);
  scratch.read(written.data(), it.step.bytes);
  it.data.compare(written.data(), 0, it.count, it.from(it.rank));
}

/// Through a packed copy in the same kind of memory, and then through one on the host.
void pack(const auto& it) {
  int bytes = 0;
  it.mpi("MPI_Pack_size", it.length, it.mpi.int_type, it.comm, &bytes);
  const std::size_t room = static_cast<std::size_t>(bytes) / sizeof(int) + 1;
  std::vector<int> on_host(room);
  for (const bool stays : {true, false}) {
    int* out = it.source(it.count + room);
    int* in = it.target(it.count);
    int* packed = stays ? out + it.count : on_host.data();
    std::array<int, 2> positions{};
    it.mpi("MPI_Pack", out, it.length, it.mpi.int_type, packed, bytes, &positions[0], it.comm);
    it.mpi("MPI_Unpack", packed, bytes, &positions[1], in, it.length, it.mpi.int_type, it.comm);
    it.data.expect(it.count, it.from(it.rank));
  }
}

void reduce_local(const auto& it) {
  const int* out = it.source(it.count);
  it.mpi("MPI_Reduce_local", out, it.in_place(), it.length, it.mpi.int_type, it.mpi.sum);
  it.data.expect(it.count, [own = it.from(it.rank)](std::size_t i) { return 2 * own(i); });
}

template <class Abi>
void run_operation(const OperationBase<Abi>& it) {
#define GMD_RUN(name, calls, title, function, ...) \
  if (it.is(Operation::name)) return function(it);
  GMD_OPERATIONS(GMD_RUN)
}

}  // namespace gmd::probe
