// The operations, one row each. The probe has a function of the same name for each.
#pragma once

#include "model/finding_ids.h"

namespace gmd {

/// `send` and `collective` decide the verdict.
enum class OperationKind : std::uint8_t { send, collective, other };

/// The part of a prediction that says whether an operation works.
enum class Needs : std::uint8_t {
  sends,
  local_copies,
  reductions,
  nonblocking_reductions,
  unmodelled
};

// The name, its title, its kind, what it needs, and the finding for its failure. They are tried in
// this order, so those that are most likely to take the job down come last.
// clang-format off
#define GMD_OPERATIONS(X) \
  X(send_recv, "MPI_Send", send, sends, operation_unsupported) \
  X(isend_irecv, "MPI_Isend", send, sends, operation_unsupported) \
  X(bcast, "MPI_Bcast", collective, sends, operation_unsupported) \
  X(alltoall, "MPI_Alltoall", collective, local_copies, operation_unsupported) \
  X(allreduce, "MPI_Allreduce", collective, reductions, operation_unsupported) \
  X(persistent, "MPI_Send_init", other, sends, operation_unsupported) \
  X(allgather, "MPI_Allgather", other, local_copies, operation_unsupported) \
  X(gather, "MPI_Gather", other, local_copies, operation_unsupported) \
  X(scatter, "MPI_Scatter", other, local_copies, operation_unsupported) \
  X(alltoallv, "MPI_Alltoallv", other, unmodelled, operation_unsupported) \
  X(ibcast, "MPI_Ibcast", other, unmodelled, operation_unsupported) \
  X(ialltoall, "MPI_Ialltoall", other, unmodelled, operation_unsupported) \
  X(put, "MPI_Put", other, unmodelled, one_sided_or_io_unsupported) \
  X(get, "MPI_Get", other, unmodelled, one_sided_or_io_unsupported) \
  X(reduce, "MPI_Reduce", other, reductions, operation_unsupported) \
  X(allreduce_in_place, "in-place MPI_Allreduce", other, reductions, operation_unsupported) \
  X(scan, "MPI_Scan", other, unmodelled, operation_unsupported) \
  X(reduce_scatter, "MPI_Reduce_scatter", other, unmodelled, operation_unsupported) \
  X(file_write, "MPI_File_write", other, unmodelled, one_sided_or_io_unsupported) \
  X(strided, "strided datatypes", other, unmodelled, operation_unsupported) \
  X(iallreduce, "MPI_Iallreduce", other, nonblocking_reductions, nonblocking_reduction_unsupported) \
  X(accumulate, "MPI_Accumulate", other, unmodelled, one_sided_or_io_unsupported)
// clang-format on

GMD_ENUM(Operation, GMD_OPERATIONS(GMD_FIRST_COLUMN))

struct OperationRow {
  std::string_view title;
  OperationKind kind;
  Needs needs;
  FindingId when_failing;
};

constexpr OperationRow row_of(Operation operation) {
#define GMD_ROW(name, title, kind, needs, id) \
  if (operation == Operation::name)           \
    return {title, OperationKind::kind, Needs::needs, FindingId::id};
  GMD_OPERATIONS(GMD_ROW)
#undef GMD_ROW
  return {};
}

constexpr std::string_view title_of(Operation operation) { return row_of(operation).title; }
constexpr bool is_point_to_point(Operation operation) {
  return row_of(operation).kind == OperationKind::send;
}
constexpr bool is_core_collective(Operation operation) {
  return row_of(operation).kind == OperationKind::collective;
}
constexpr bool is_core(Operation operation) {
  return row_of(operation).kind != OperationKind::other;
}

}  // namespace gmd
