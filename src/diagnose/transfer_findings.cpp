#include "diagnose/transfer_findings.h"

namespace gmd::inline diagnose {
namespace {

/// The finding that covers a failing step outside the verdict.
Finding note_for(const Step& step) {
  if (step.memory == Memory::managed) {
    return {.id = FindingId::managed_memory_unsupported,
            .summary = "Managed memory fails",
            .fix = {"Send from plain device memory."}};
  }
  if (step.memory == Memory::pool) {
    return {.id = FindingId::async_pool_memory_no_ipc,
            .summary = "Stream-ordered pool memory, as from cudaMallocAsync, fails",
            .fix = {"Allocate communication buffers with cudaMalloc, or turn IPC off."}};
  }
  if (step.operation == Operation::iallreduce) {
    return {.id = FindingId::nonblocking_reduction_unsupported,
            .summary = "MPI_Iallreduce fails on device buffers",
            .fix = {"Use the blocking reductions, or host buffers."}};
  }
  if (has(std::array{Operation::put, Operation::get, Operation::accumulate, Operation::file_write},
          step.operation)) {
    return {.id = FindingId::one_sided_or_io_unsupported,
            .summary = "Some one-sided or file operations fail on device buffers",
            .fix = {"Give them host buffers."}};
  }
  return {.id = FindingId::operation_unsupported,
          .summary = "Some other operations fail on device buffers",
          .fix = {"Give them host buffers."}};
}

}  // namespace

Findings transfer_notes(const Transfers& transfers, const BackendDiagnosis& diagnosis) {
  Findings found;
  const bool works = diagnosis.verdict == Verdict::yes;
  for (const auto& [index, cell] : transfers.cells) {
    if (!works || cell.outcome.result > Result::host_access_only ||
        cell.outcome.step.memory == Memory::host)
      continue;
    const Finding note = note_for(cell.outcome.step);
    auto known = std::find_if(found.begin(), found.end(),
                              [&](const Finding& other) { return other.id == note.id; });
    (known != found.end() ? *known : found.emplace_back(note))
        .evidence.push_back(clue_of(cell.outcome));
  }
  if (diagnosis.claim == true && diagnosis.verdict == Verdict::no) {
    found.push_back({.id = FindingId::detection_false_positive,
                     .summary = "The library's own query says that GPU buffers work, so programs "
                                "that trust it will crash",
                     .evidence = {{"the MPIX query returned 1"}},
                     .fix = {"Until this is fixed, turn off the program's GPU-aware path."}});
  }
  if (diagnosis.claim == false && (works || diagnosis.verdict == Verdict::partial)) {
    found.push_back({.id = FindingId::detection_false_negative,
                     .summary = "The library's own query says that GPU buffers do not work, "
                                "although sending them does",
                     .evidence = {{"the MPIX query returned 0"}},
                     .fix = {"A program that trusts it will stage through the host, unless its own "
                             "override is set."}});
  }
  if (const auto how = transfers.failure_at_end())
    found.push_back(finalize_failed("The job", *how));
  append(found, intermittent_failures(transfers));
  return found;
}

Finding finalize_failed(const std::string& job, const std::string& how) {
  return {
      .id = FindingId::finalize_failed,
      .summary = job + " failed in or after MPI_Finalize, once the transfers were done",
      .evidence = {{how}},
      .fix = {"Results are complete by then, but the job's exit status will say that it failed."}};
}

Findings intermittent_failures(const Transfers& transfers) {
  Finding finding{
      .id = FindingId::intermittent_failure,
      .summary =
          "The failure is intermittent: a transfer failed in one launch and passed in another",
      .fix = {"Do not trust a later pass. Try another transport or version, and have the node "
              "checked."}};
  for (const auto& [index, cell] : transfers.cells) {
    if (cell.is_intermittent()) finding.evidence.push_back(clue_of(cell.outcome));
  }
  return finding.evidence.empty() ? Findings{} : Findings{finding};
}

Finding unexplained_failure(const Transfers& transfers) {
  Finding finding{
      .id = FindingId::device_transfer_failed,
      .summary = "Device buffers fail where host buffers work, and the files do not show why",
      .fix = {"-v shows the libraries, the settings and the job's output."}};
  for (const auto& [index, cell] : transfers.cells) {
    const bool failed =
        cell.outcome.result == Result::fail || cell.outcome.result == Result::host_access_only;
    if (failed && is_core(cell.outcome.step.operation) && finding.evidence.size() < 3)
      finding.evidence.push_back(clue_of(cell.outcome));
  }
  return finding;
}

}  // namespace gmd::inline diagnose
