#include "diagnose/surroundings.h"

namespace gmd::inline diagnose {
namespace {

/// Those of `names` that the program calls. Fortran's are in lower case and end in underscores.
std::string called(const Program& program, const Words& names) {
  Words found;
  for (const std::string& name : names) {
    const auto matches = [&](const std::string& symbol) {
      return symbol == name || symbol == name + "_ptsz" || symbol == lower(name) + '_' ||
             symbol == lower(name) + "_f08_";
    };
    if (std::any_of(program.imports.begin(), program.imports.end(), matches)) found.push_back(name);
  }
  return join(found, ", ");
}

}  // namespace

Findings program_findings(const Facts& facts, Backend backend, const Prediction& prediction) {
  Findings found;
  if (prediction.within.point_to_point != Answer::yes) return found;
  const Program program = facts.program.value_or(Program{});
  const auto calls = [&](const std::string& names) {
    return clue_in(program.path, "calls " + names);
  };
  if (prediction.within.nonblocking_reductions == Answer::no) {
    const std::string used =
        called(program, {"MPI_Iallreduce", "MPI_Ireduce", "MPI_Iscan", "MPI_Ireduce_scatter"});
    found.push_back(
        {.id = FindingId::nonblocking_reduction_unsupported,
         .severity = used.empty() ? Severity::info : Severity::warning,
         .summary = "MPI_Iallreduce and MPI_Ireduce reduce on the CPU, and fail on device buffers",
         .evidence = {used.empty() ? Clue{"non-blocking collectives have no staging"}
                                   : calls(used)},
         .fix = {"Use the blocking reductions, or host buffers."}});
  }
  const bool cuda = backend == Backend::cuda;
  const Words pools = cuda ? Words{"cudaMallocAsync", "cudaMallocFromPoolAsync", "cuMemAllocAsync",
                                   "cuMemAllocFromPoolAsync", "cuMemCreate"}
                           : Words{};
  if (const std::string used = called(program, pools); !used.empty()) {
    found.push_back(
        {.id = FindingId::async_pool_memory_no_ipc,
         .summary =
             "The program allocates from a memory pool, which CUDA IPC cannot share between ranks",
         .evidence = {calls(used)},
         .fix = {"Allocate communication buffers with cudaMalloc, or turn IPC off."}});
  }
  const Words launches = cuda                       ? Words{"cudaLaunchKernel", "cuLaunchKernel"}
                         : backend == Backend::rocm ? Words{"hipLaunchKernel"}
                                                    : Words{};
  const bool waits = std::any_of(program.imports.begin(), program.imports.end(),
                                 [](auto& name) { return contains(name, "Synchronize"); });
  if (const std::string used = called(program, launches); !used.empty() && !waits) {
    found.push_back({.id = FindingId::missing_stream_sync,
                     .severity = Severity::info,
                     .summary = "The program launches kernels and calls nothing that waits for "
                                "them; MPI does not wait either",
                     .evidence = {calls(used)},
                     .fix = {"Synchronise the stream before a buffer goes to MPI."}});
  }
  if (const std::string used = called(program, {"MPI_Accumulate", "MPI_Get_accumulate",
                                                "MPI_Fetch_and_op", "MPI_Compare_and_swap"});
      !used.empty() && facts.mpi.value().is_openmpi()) {
    found.push_back(
        {.id = FindingId::one_sided_or_io_unsupported,
         .summary = "Open MPI's accumulate and atomic operations fail on device buffers",
         .evidence = {calls(used)},
         .fix = {"Give them host buffers."}});
  }
  return found;
}

}  // namespace gmd::inline diagnose
