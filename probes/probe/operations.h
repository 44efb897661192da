// Every operation, written once for all ABIs and all kinds of memory. Data is always MPI_INT.
#pragma once

#include "probe/exchange.h"
#include "probe/mpi.h"
#include "probe/open_files.h"

namespace gmd::probe {

template <class Abi>
class Operations {
  using Handle = typename Abi::Handle;

 public:
  Operations(const Mpi<Abi>& mpi, const Group<Abi>& group, Exchange& exchange, const Step& step)
      : mpi_(mpi),
        data_(exchange),
        step_(step),
        comm_(group.comm),
        rank_(group.rank),
        size_(group.size) {}

  void run() {
#define GMD_RUN(name, ...) \
  if (step_.operation == Operation::name) return name();
    GMD_OPERATIONS(GMD_RUN)
  }

 private:
  void isend_irecv() { send_with_requests("MPI_Isend", "MPI_Irecv"); }
  void persistent() { send_with_requests("MPI_Send_init", "MPI_Recv_init"); }
  void ibcast() { bcast("MPI_Ibcast"); }
  void ialltoall() { alltoall("MPI_Ialltoall"); }
  void allreduce() { sum_to_all("MPI_Allreduce", size_); }
  void iallreduce() { sum_to_all("MPI_Iallreduce", size_); }
  void scan() { sum_to_all("MPI_Scan", rank_ + 1); }
  void put() { one_sided(); }
  void get() { one_sided(); }
  void accumulate() { one_sided(); }

  // Expected values, as functions of the position.
  [[nodiscard]] auto from(int rank, std::size_t offset = 0) const {
    return [this, rank, offset](std::size_t i) { return data_.pattern(rank, offset + i); };
  }

  [[nodiscard]] auto summed(int ranks, std::size_t offset = 0) const {
    return [this, ranks, offset](std::size_t i) {
      int total = 0;
      for (int rank = 0; rank < ranks; ++rank) total += data_.pattern(rank, offset + i);
      return total;
    };
  }

  /// One block from each rank, in order of rank.
  [[nodiscard]] auto gathered(std::size_t offset = 0) const {
    return [this, offset](std::size_t i) {
      return data_.pattern(static_cast<int>(i / block_), offset + i % block_);
    };
  }

  int* source(std::size_t count) { return data_.fill(Side::send, count, from(rank_)); }
  int* target(std::size_t count) {
    return data_.fill(Side::receive, count, [](std::size_t) { return kUntouched; });
  }

  /// A name that starts with MPI_I takes a request, and is waited for.
  template <class... Arguments>
  void collective(const char* name, Arguments... arguments) {
    if (!std::string_view(name).starts_with("MPI_I")) return mpi_(name, arguments..., comm_);
    Handle request{};
    mpi_(name, arguments..., comm_, &request);
    mpi_("MPI_Wait", &request, Abi::kStatusIgnore);
  }

  /// Each rank sends to the next. Even ranks send first, so blocking calls cannot deadlock.
  void pass_along(const int* out, int* in, int count, Handle type) {
    for (const bool sends : {rank_ % 2 == 0, rank_ % 2 != 0}) {
      if (sends) mpi_("MPI_Send", out, count, type, next_, tag_, comm_);
      if (!sends) mpi_("MPI_Recv", in, count, type, previous_, tag_, comm_, Abi::kStatusIgnore);
    }
  }

  void send_recv() {
    return step_.memory == Memory::reallocated ? send_reallocated() : send_once();
  }

  void send_once() {
    const int* out = source(count_);
    pass_along(out, target(count_), length_, mpi_.int_type);
    data_.expect(count_, from(previous_));
  }

  /// A cache of IPC handles that misses the free delivers the old buffer's data.
  void send_reallocated() {
    for (int round = 0; round < 2; ++round) {
      mpi_("MPI_Barrier", comm_);
      data_.reallocate();
      send_once();
    }
  }

  void send_with_requests(const char* send, const char* receive) {
    const bool persistent = step_.operation == Operation::persistent;
    const int* out = source(count_);
    std::array<Handle, 2> requests{};
    mpi_(receive, target(count_), length_, mpi_.int_type, previous_, tag_, comm_, &requests[0]);
    mpi_(send, out, length_, mpi_.int_type, next_, tag_, comm_, &requests[1]);
    if (persistent) mpi_("MPI_Startall", 2, requests.data());
    mpi_("MPI_Waitall", 2, requests.data(), Abi::kStatusIgnore);
    for (Handle& request : requests) {
      if (persistent) mpi_("MPI_Request_free", &request);
    }
    data_.expect(count_, from(previous_));
  }

  void strided() {
    constexpr int kBlock = 16;
    constexpr int kStride = 64;
    const std::size_t extent = count_ / kBlock * kStride;
    Handle type{};
    mpi_("MPI_Type_vector", length_ / kBlock, kBlock, kStride, mpi_.int_type, &type);
    mpi_("MPI_Type_commit", &type);
    const int* out = source(extent);
    pass_along(out, target(extent), 1, type);
    mpi_("MPI_Type_free", &type);
    data_.expect(extent, [this](std::size_t i) {
      return i % kStride < kBlock ? data_.pattern(previous_, i) : kUntouched;
    });
  }

  void bcast(const char* name = "MPI_Bcast") {
    collective(name, rank_ == 0 ? source(count_) : target(count_), length_, mpi_.int_type, 0);
    if (rank_ != 0) data_.expect(count_, from(0));
  }

  void alltoall(const char* name = "MPI_Alltoall") {
    const int* out = source(total_);
    collective(name, out, block_length_, mpi_.int_type, target(total_), block_length_,
               mpi_.int_type);
    data_.expect(total_, gathered(own_block_));
  }

  void alltoallv() {
    const std::vector<int> counts(static_cast<std::size_t>(size_), block_length_);
    std::vector<int> starts(counts.size());
    for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = static_cast<int>(i * block_);
    const int* out = source(total_);
    collective("MPI_Alltoallv", out, counts.data(), starts.data(), mpi_.int_type, target(total_),
               counts.data(), starts.data(), mpi_.int_type);
    data_.expect(total_, gathered(own_block_));
  }

  void allgather() {
    const int* out = source(block_);
    collective("MPI_Allgather", out, block_length_, mpi_.int_type, target(total_), block_length_,
               mpi_.int_type);
    data_.expect(total_, gathered());
  }

  void gather() {
    const int* out = source(block_);
    collective("MPI_Gather", out, block_length_, mpi_.int_type, target(total_), block_length_,
               mpi_.int_type, 0);
    if (rank_ == 0) data_.expect(total_, gathered());
  }

  void scatter() {
    const int* out = source(total_);
    collective("MPI_Scatter", out, block_length_, mpi_.int_type, target(block_), block_length_,
               mpi_.int_type, 0);
    data_.expect(block_, from(0, own_block_));
  }

  void sum_to_all(const char* name, int contributors) {
    const int* out = source(count_);
    collective(name, out, target(count_), length_, mpi_.int_type, mpi_.sum);
    data_.expect(count_, summed(contributors));
  }

  void allreduce_in_place() {
    collective("MPI_Allreduce", Abi::kInPlace, data_.fill(Side::receive, count_, from(rank_)),
               length_, mpi_.int_type, mpi_.sum);
    data_.expect(count_, summed(size_));
  }

  void reduce() {
    const int* out = source(count_);
    collective("MPI_Reduce", out, target(count_), length_, mpi_.int_type, mpi_.sum, 0);
    if (rank_ == 0) data_.expect(count_, summed(size_));
  }

  void reduce_scatter() {
    const std::vector<int> counts(static_cast<std::size_t>(size_), block_length_);
    const int* out = source(total_);
    collective("MPI_Reduce_scatter", out, target(block_), counts.data(), mpi_.int_type, mpi_.sum);
    data_.expect(block_, summed(size_, own_block_));
  }

  /// Put writes to the next rank's window, Get reads the previous one's, Accumulate adds to the
  /// next.
  void one_sided() {
    const bool gets = step_.operation == Operation::get;
    const bool adds = step_.operation == Operation::accumulate;
    int* out = source(count_);
    int* in = adds ? data_.fill(Side::receive, count_, from(rank_)) : target(count_);
    constexpr std::ptrdiff_t kStart = 0;
    Handle window{};
    mpi_("MPI_Win_create", gets ? out : in, static_cast<std::ptrdiff_t>(step_.bytes), 1,
         mpi_.no_info, comm_, &window);
    mpi_("MPI_Win_set_errhandler", window, mpi_.errors_return);
    mpi_("MPI_Win_fence", 0, window);
    if (adds) {
      mpi_("MPI_Accumulate", out, length_, mpi_.int_type, next_, kStart, length_, mpi_.int_type,
           mpi_.sum, window);
    } else {
      mpi_(gets ? "MPI_Get" : "MPI_Put", gets ? in : out, length_, mpi_.int_type,
           gets ? previous_ : next_, kStart, length_, mpi_.int_type, window);
    }
    mpi_("MPI_Win_fence", 0, window);
    mpi_("MPI_Win_free", &window);
    data_.expect(count_, [&](std::size_t i) {
      return data_.pattern(previous_, i) + (adds ? data_.pattern(rank_, i) : 0);
    });
  }

  /// Each rank writes a file of its own, since nodes may share no file system.
  void file_write() {
    const ScratchFile scratch;
    void* file = nullptr;
    mpi_("MPI_File_open", mpi_.self, scratch.path().c_str(), Abi::kModeReadWrite, mpi_.no_info,
         &file);
    mpi_("MPI_File_write", file, source(count_), length_, mpi_.int_type, Abi::kStatusIgnore);
    mpi_("MPI_File_close", &file);
    std::vector<int> written(count_, kUntouched);
    scratch.read(written.data(), step_.bytes);
    data_.compare(written.data(), count_, from(rank_));
  }

  const Mpi<Abi>& mpi_;
  Exchange& data_;
  const Step step_;
  const Handle comm_;
  const int rank_;
  const int size_;
  const int next_ = (rank_ + 1) % size_;
  const int previous_ = (rank_ + size_ - 1) % size_;
  const int tag_ = static_cast<int>(index_of(step_));
  const std::size_t count_ = step_.bytes / sizeof(int);
  const int length_ = static_cast<int>(count_);

  // Where every rank has a block for every other, blocks shrink to keep a buffer within 16 MiB.
  const std::size_t block_ =
      std::min(count_, 16 * kMiB / sizeof(int) / static_cast<std::size_t>(size_));
  const int block_length_ = static_cast<int>(block_);
  const std::size_t total_ = block_ * static_cast<std::size_t>(size_);
  const std::size_t own_block_ = block_ * static_cast<std::size_t>(rank_);
};

}  // namespace gmd::probe
