// The operations, one row each.
#pragma once

#include "model/named_enum.h"
#include "model/text.h"
#include "registry.h"

namespace gmd {

/// `send` and `collective` decide the verdict.
enum class OperationKind : std::uint8_t { send, collective, other };

/// Operations that take the same code in most MPIs, and so are predicted together.
GMD_ENUM(Family,
         sends,         // the transport alone carries them
         local_copies,  // the MPI's own code copies, packs or buffers the data
         datatypes,     // sends of data that is not contiguous
         broadcasts,    // collectives that are only sends
         movement,      // collectives in which a rank also keeps a part
         reductions, deferred_reductions, local_reductions, one_sided, accumulates, files)

// The name, the MPI functions that it stands for, a title where that is not the first of them, the
// function of the probe, the kind and the family. They are tried in this order, so
// those that are most likely to take the job down come last.
// clang-format off
#define GMD_OPERATIONS(X) \
  X(send_recv, "MPI_Send MPI_Recv", "", send_recv, send, sends) \
  X(isend_irecv, "MPI_Isend MPI_Irecv", "", send_with_requests, send, sends) \
  X(bcast, "MPI_Bcast", "", bcast, collective, broadcasts) \
  X(alltoall, "MPI_Alltoall", "", alltoall, collective, movement) \
  X(allreduce, "MPI_Allreduce", "", allreduce, collective, reductions) \
  X(persistent, "MPI_Send_init MPI_Recv_init", "", send_with_requests, other, sends) \
  X(sendrecv, "MPI_Sendrecv", "", sendrecv, other, sends) \
  X(rsend, "MPI_Rsend MPI_Irsend MPI_Rsend_init", "", send_to_posted, other, sends) \
  X(self_send, "", "a send to oneself", send_to_self, other, sends) \
  X(allgather, "MPI_Allgather", "", allgather, other, movement) \
  X(gather, "MPI_Gather", "", gather, other, movement) \
  X(scatter, "MPI_Scatter", "", scatter, other, movement) \
  X(alltoallv, "MPI_Alltoallv", "", alltoall, other, movement) \
  X(alltoallw, "MPI_Alltoallw", "", alltoall, other, movement) \
  X(allgatherv, "MPI_Allgatherv", "", allgather, other, movement) \
  X(gatherv, "MPI_Gatherv", "", gather, other, movement) \
  X(scatterv, "MPI_Scatterv", "", scatter, other, movement) \
  X(neighbor_allgather, "MPI_Neighbor_allgather MPI_Neighbor_allgatherv", "", to_neighbor, other, broadcasts) \
  X(neighbor_alltoall, "MPI_Neighbor_alltoall", "", to_neighbor, other, broadcasts) \
  X(neighbor_alltoallv, "MPI_Neighbor_alltoallv", "", to_neighbor, other, broadcasts) \
  X(neighbor_alltoallw, "MPI_Neighbor_alltoallw", "", to_neighbor, other, broadcasts) \
  X(ibcast, "MPI_Ibcast", "", bcast, other, broadcasts) \
  X(ialltoall, "MPI_Ialltoall", "", alltoall, other, movement) \
  X(ialltoallv, "MPI_Ialltoallv MPI_Ialltoallw", "", alltoall, other, movement) \
  X(iallgatherv, "MPI_Iallgatherv MPI_Iallgather", "", allgather, other, movement) \
  X(igatherv, "MPI_Igatherv MPI_Igather", "", gather, other, movement) \
  X(iscatterv, "MPI_Iscatterv MPI_Iscatter", "", scatter, other, movement) \
  X(ineighbor_alltoallv, "MPI_Ineighbor_alltoallv", "", to_neighbor, other, broadcasts) \
  X(bcast_init, "MPI_Bcast_init", "", bcast, other, broadcasts) \
  X(alltoall_init, "MPI_Alltoall_init", "", alltoall, other, movement) \
  X(neighbor_alltoallv_init, "MPI_Neighbor_alltoallv_init", "", to_neighbor, other, broadcasts) \
  X(put, "MPI_Put", "", one_sided, other, one_sided) \
  X(get, "MPI_Get MPI_Rget", "", one_sided, other, one_sided) \
  X(reduce, "MPI_Reduce", "", reduce, other, reductions) \
  X(allreduce_in_place, "MPI_Allreduce", "in-place MPI_Allreduce", allreduce_in_place, other, reductions) \
  X(allreduce_double, "MPI_Allreduce", "MPI_Allreduce of doubles", allreduce_doubles, other, reductions) \
  X(allreduce_complex, "MPI_Allreduce", "MPI_Allreduce of complex numbers", allreduce_doubles, other, reductions) \
  X(allreduce_max, "MPI_Allreduce", "MPI_Allreduce with MPI_MAX", allreduce_max, other, reductions) \
  X(scan, "MPI_Scan", "", scan, other, reductions) \
  X(exscan, "MPI_Exscan", "", scan, other, reductions) \
  X(reduce_scatter_block, "MPI_Reduce_scatter_block", "", reduce_scatter, other, reductions) \
  X(reduce_scatter, "MPI_Reduce_scatter", "", reduce_scatter, other, reductions) \
  X(file_write, "MPI_File_write MPI_File_write_at", "", file_write, other, files) \
  X(pack, "MPI_Pack MPI_Unpack", "", pack, other, local_copies) \
  X(sendrecv_replace, "MPI_Sendrecv_replace", "", sendrecv_replace, other, local_copies) \
  X(bsend, "MPI_Bsend MPI_Ibsend MPI_Bsend_init", "", send_buffered, other, local_copies) \
  X(strided, "MPI_Type_vector MPI_Type_create_hvector", "strided datatypes", send_blocks, other, datatypes) \
  X(subarray, "MPI_Type_create_subarray", "subarray datatypes", send_blocks, other, datatypes) \
  X(indexed, "MPI_Type_indexed MPI_Type_create_hindexed MPI_Type_create_indexed_block", "indexed datatypes", send_blocks, other, datatypes) \
  X(ssend, "MPI_Ssend MPI_Ssend_init", "", send_to_posted, other, sends) \
  X(issend, "MPI_Issend", "", send_with_requests, other, sends) \
  X(mrecv, "MPI_Mrecv", "", receive_matched, other, sends) \
  X(imrecv, "MPI_Imrecv", "", receive_matched, other, sends) \
  X(reduce_local, "MPI_Reduce_local", "", reduce_local, other, local_reductions) \
  X(iallreduce, "MPI_Iallreduce", "", allreduce, other, deferred_reductions) \
  X(ireduce, "MPI_Ireduce MPI_Iscan MPI_Iexscan MPI_Ireduce_scatter MPI_Ireduce_scatter_block", "", reduce, other, deferred_reductions) \
  X(allreduce_init, "MPI_Allreduce_init MPI_Reduce_init", "", allreduce, other, deferred_reductions) \
  X(get_from_host, "MPI_Get MPI_Rget", "MPI_Get from a window in host memory", one_sided, other, one_sided) \
  X(put_to_host, "MPI_Put", "MPI_Put into a window in host memory", one_sided, other, one_sided) \
  X(accumulate, "MPI_Accumulate MPI_Raccumulate MPI_Get_accumulate MPI_Fetch_and_op", "", one_sided, other, accumulates)
// clang-format on

GMD_ENUM(Operation, GMD_OPERATIONS(GMD_FIRST_COLUMN))

struct OperationRow {
  std::string_view calls;  ///< parted by blanks; the probe makes the first
  std::string_view title;
  OperationKind kind;
  Family family;

  [[nodiscard]] constexpr std::string_view call() const { return calls.substr(0, calls.find(' ')); }
};

#define GMD_ROW(name, calls, title, function, kind, family) \
  OperationRow{calls, title, OperationKind::kind, Family::family},
inline constexpr std::array kOperations{GMD_OPERATIONS(GMD_ROW)};
#undef GMD_ROW

constexpr const OperationRow& row_of(Operation operation) {
  return kOperations[static_cast<std::size_t>(operation)];
}

constexpr std::string_view title_of(Operation operation) {
  const OperationRow& row = row_of(operation);
  return row.title.empty() ? row.call() : row.title;
}
constexpr bool is_point_to_point(Operation operation) {
  return row_of(operation).kind == OperationKind::send;
}
constexpr bool is_core_collective(Operation operation) {
  return row_of(operation).kind == OperationKind::collective;
}
constexpr bool is_core(Operation operation) {
  return row_of(operation).kind != OperationKind::other;
}

/// Its algorithm depends on how many ranks take part, and on which share a node.
inline bool is_collective(Operation operation) {
  return has(std::array{Family::broadcasts, Family::movement, Family::reductions,
                        Family::deferred_reductions},
             row_of(operation).family);
}

}  // namespace gmd
