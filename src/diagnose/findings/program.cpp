#include "diagnose/findings/findings.h"

namespace gmd::inline diagnose {

Findings program_findings(const Facts& facts, Backend backend, const Prediction& prediction) {
  Findings found;
  if (prediction.within.point_to_point != Answer::yes) return found;
  const Program program = facts.program.value_or(Program{});
  const auto calls = [&](const std::string& names) {
    return evidence_in(program.path, "calls " + names);
  };
  if (prediction.within.nonblocking_reductions == Answer::no) {
    const std::string used =
        called(program, {"MPI_Iallreduce", "MPI_Ireduce", "MPI_Iscan", "MPI_Ireduce_scatter"});
    found.push_back(
        {.id = FindingId::nonblocking_reduction_unsupported,
         .severity = used.empty() ? Severity::info : Severity::warning,
         .summary = "MPI_Iallreduce and MPI_Ireduce reduce on the CPU, and fail on device buffers",
         .evidence = {used.empty() ? EvidenceLine{"non-blocking collectives have no staging"}
                                   : calls(used)},
         .fix = {"Use the blocking reductions, or host buffers."}});
  }
  if (const std::string used = called(program, split(row_of(backend).pool_allocators, " "));
      !used.empty()) {
    found.push_back(
        {.id = FindingId::async_pool_memory_no_ipc,
         .summary =
             "The program allocates from a memory pool, which CUDA IPC cannot share between ranks",
         .evidence = {calls(used)},
         .fix = {"Allocate communication buffers with cudaMalloc, or turn IPC off."}});
  }
  const Words launches = split(row_of(backend).kernel_launches, " ");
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
  return found;
}

}  // namespace gmd::inline diagnose
