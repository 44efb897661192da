#include "diagnose/job/job.h"

#include <csignal>
#include <ranges>
#include <set>

#include "diagnose/speed/route.h"
#include "model/gaps.h"

namespace gmd::inline diagnose {
namespace {

RankList ranks_where(const Watch& watch, const auto& test) {
  RankList ranks;
  for (const WatchedRank& rank : watch.ranks) {
    if (test(rank)) ranks.push_back(rank.rank);
  }
  return ranks;
}

std::optional<Finding> not_watched(const Watch& watch) {
  const RankList blind = ranks_where(
      watch, [](const WatchedRank& rank) { return rank.phase == Phase::started && !rank.crash; });
  const bool were_killed_early = blind.size() < watch.ranks.size() && watch.status != 0;
  Finding finding{.id = FindingId::program_not_watched,
                  .evidence = {evidence_in(watch.program, "the program")}};
  if (watch.ranks.empty()) {
    finding.summary = "No rank was heard from, so nothing is known of the program";
    finding.fix = {
        "Look at the launcher's output. Every node must see this tool at the same path."};
  } else if (watch.obstacle) {
    const bool is_setuid = watch.obstacle == Obstacle::setuid;
    finding.summary =
        formatted("The program cannot be watched, since {}",
                  is_setuid ? "it is setuid or setgid, and the loader then ignores LD_PRELOAD"
                  : watch.obstacle == Obstacle::static_mpi ? "its MPI is linked statically"
                                                           : "it is linked statically");
    finding.fix = {is_setuid ? "Run a copy that lacks that bit."
                             : "Link it against the MPI's shared library."};
  } else if (!blind.empty() && !were_killed_early) {
    finding.summary = formatted("No MPI call was seen in {}, so nothing is known of {} buffers",
                                describe_ranks(blind), blind.size() == 1 ? "its" : "their");
    finding.fix = {
        "If the program did call MPI_Init, then its MPI is linked statically, it is setuid, or a "
        "script or a container dropped LD_PRELOAD. Put `gpu-mpi-doctor run --` right before it."};
  } else if (!watch.is_part && std::ssize(watch.ranks) < watch.world_size) {
    finding.summary =
        formatted("Only {} of the {} ranks were heard from", watch.ranks.size(), watch.world_size);
    finding.fix = {"Start the job in a directory that every node can write to."};
  } else {
    return std::nullopt;
  }
  return finding;
}

/// A gap is blamed only for a failure that nothing else explains.
std::optional<Finding> emulator_limit(const WatchedJob& job, bool is_explained) {
  Words gaps;
  for (const WatchedRank& rank : job.watch.ranks) {
    for (const std::string& gap : rank.gaps) {
      if (gap != kKernel && gap != kKernelValues) add_once(gaps, gap);
    }
  }
  const bool is_static = job.facts.program && job.facts.program->static_cudart &&
                         std::ranges::any_of(job.watch.ranks, &WatchedRank::emulated);
  if (is_static || (has(gaps, kPrivateTable) && job.watch.calls.empty())) {
    return Finding{
        .id = FindingId::emulator_limit,
        .summary =
            "NVIDIA's own CUDA runtime cannot run on the emulator, so the program's CUDA calls "
            "failed. A runtime that is linked in statically cannot be replaced",
        .evidence = {evidence_in(job.watch.program, "the program")},
        .fix = {"Link it with nvcc -cudart shared, and load that by name and not by path. Or run "
                "it on a node with a GPU."}};
  }
  if (gaps.empty() || is_explained || job.watch.status == 0) return std::nullopt;
  return Finding{
      .id = FindingId::emulator_limit,
      .summary = "The job may have failed because the emulator cannot imitate " + join(gaps, ", "),
      .fix = {"Run it on a node with a GPU."}};
}

/// For a crash that is not in a call with a GPU buffer.
std::optional<Finding> explain_crash(const JobCrash& found) {
  const Crash& crash = *found.crash;
  const std::optional<PassedBuffer> buffer = crash.position ? crash.position->buffer : std::nullopt;
  const EvidenceLine evidence{
      formatted("{} in {}", signal_name(crash.signal), describe_ranks(found.ranks)),
      found.place.file, found.place.line};
  if (found.gave_buffer) return std::nullopt;
  const bool is_own = found.where == JobCrash::Where::own_code;
  if (crash.at_device_address && !buffer) {
    return Finding{.id = is_own ? FindingId::host_code_touched_device_memory
                                : FindingId::device_transfer_failed,
                   .summary =
                       "The address is reserved but holds nothing, as with GPU memory that was "
                       "freed or that lies beyond an allocation",
                   .evidence = {evidence},
                   .fix = {"Check the pointer's lifetime and any offset."}};
  }
  if (crash.at_device_address && is_own) {
    return Finding{.id = FindingId::host_code_touched_device_memory,
                   .severity = Severity::error,
                   .summary = formatted("The CPU touched {} at {}. MPI had no part in it",
                                        describe(*buffer), found.place.title()),
                   .evidence = {evidence},
                   .fix = {"Copy the data to the host first, or do that work in a kernel."},
                   .backend = buffer->backend};
  }
  if (crash.at_device_address) {
    return Finding{.id = FindingId::device_transfer_failed,
                   .severity = Severity::error,
                   .summary = formatted("The MPI touched {} that is not among the data of the call",
                                        describe(*buffer)),
                   .evidence = {evidence},
                   .fix = {"Keep counts, displacements, requests and statuses in host memory. If "
                           "they are, run gpu-mpi-doctor on the program to test the MPI."},
                   .backend = buffer->backend};
  }
  // A program that aborts may have been told of a GPU error, and a driver can crash too.
  const bool is_in_driver = std::ranges::any_of(crash.frames, [](const CodePlace& frame) {
    return backend_of_library(file_name(frame.object)).has_value();
  });
  if (crash.signal == SIGABRT || is_in_driver || crash.frames.empty()) return std::nullopt;
  return Finding{.id = FindingId::not_gpu_related,
                 .summary = found.where == JobCrash::Where::mpi_call
                                ? "The crash is in MPI, but not on GPU memory"
                                : "The crash is not on GPU memory, nor in a call that has any",
                 .evidence = {evidence},
                 .fix = {"Debug it as an ordinary crash, with a debugger or a sanitizer."}};
}

Finding no_device_buffers(const Watch& watch) {
  const bool uses_gpu = std::ranges::any_of(
      watch.ranks, [](const WatchedRank& rank) { return rank.devices.has_context; });
  return {.id = FindingId::no_device_buffers,
          .severity = uses_gpu && !watch.is_part ? Severity::warning : Severity::info,
          .summary =
              formatted("{} never gave MPI a GPU buffer, so it gains nothing from a GPU-aware MPI",
                        watch.is_part ? "This part of the job"
                        : uses_gpu    ? "The program uses a GPU but"
                                      : "The program"),
          .fix = {"If it should have, look for the build option or the setting that turns on its "
                  "GPU-aware path."}};
}

Copies copies_of(const Watch& watch) {
  Copies all;
  for (const WatchedRank& rank : watch.ranks) all += rank.copies;
  return all;
}

std::string describe_copies(const Copies& copies) {
  if (copies.ipc_bytes + copies.staged_bytes() == 0) return "";
  return formatted(
      "The MPI had the driver copy {} between ranks' GPUs, {} to the host and {} back.",
      format_bytes(copies.ipc_bytes), format_bytes(copies.to_host_bytes),
      format_bytes(copies.to_device_bytes));
}

/// Copies cannot be told apart by peer, so a rule has to name the setting as well.
std::optional<Finding> staged_sends(const WatchedJob& job) {
  std::set<std::string> hosts;
  for (const WatchedRank& rank : job.watch.ranks) hosts.insert(rank.host);
  const Copies copies = copies_of(job.watch);
  const WatchedCall* large = find_first(job.watch.calls, [&](const WatchedCall& call) {
    const std::string name = lower(call.made_by.empty() ? call.site.name : call.made_by);
    return contains(name, "send") && has(call.kinds, Memory::device) && call.max_bytes >= kMiB &&
           copies.route(call.max_bytes) == Route::staged;
  });
  if (large == nullptr || !job.facts.mpi || hosts.size() == job.watch.ranks.size() ||
      copies.ipc_bytes > 0)
    return std::nullopt;
  const Cure cure = find_cure(job.facts, job.assessment(large->backend));
  if (cure.detours.empty() || cure.is_guess) return std::nullopt;
  Finding finding = staged_through_host(cure, true);
  finding.evidence.push_back(evidence_at(large->site, large->ranks));
  finding.backend = large->backend;
  return finding;
}

}  // namespace

const Assessment& WatchedJob::assessment(Backend backend) const {
  return find_first(assessments, [&](const auto& one) { return one.own.backend == backend; })->own;
}

std::string describe(const PassedBuffer& buffer) {
  const std::string kind = pick<std::string>(buffer.memory,
                                             {{Memory::pool, "device memory from a pool"},
                                              {Memory::vmm, "device memory mapped in blocks"},
                                              {Memory::pinned, "pinned host memory"}},
                                             formatted("{} memory", name_of(buffer.memory)));
  return formatted("{} {}{}", title_of(buffer.backend), kind,
                   buffer.bytes > 0 ? " (" + format_bytes(buffer.bytes) + ')' : "");
}

std::string describe(Argument argument, const CallSite& site) {
  return formatted("{}buffer of {}",
                   argument == Argument::buffer ? "" : std::string(name_of(argument)) + ' ',
                   site.title());
}

EvidenceLine evidence_at(const CallSite& site, const RankList& ranks) {
  const CodePlace& place = site.place;
  return {formatted("{} in {}{}", site.name, describe_ranks(ranks),
                    place.line > 0 ? "" : ", at " + place.title()),
          place.file, place.line};
}

void diagnose_job(Diagnosis& diagnosis, const Facts& facts, const Assessments& assessments) {
  const WatchedJob job{facts, facts.watch.value(), assessments, diagnosis};
  const std::optional<JobCrash> crash = find_crash(job);
  JudgedCalls judged = judge_calls(job, crash);
  Findings& findings = judged.findings;
  const auto add = [&](const std::optional<Finding>& one) {
    if (one) findings.push_back(*one);
  };
  if (crash) add(explain_crash(*crash));
  append(findings, hazard_findings(job));
  const auto limit = emulator_limit(
      job, has(findings | std::views::transform(&Finding::severity), Severity::error));
  if (limit) {
    std::erase_if(findings,
                  [](const Finding& one) { return one.id == FindingId::not_gpu_related; });
    findings.insert(findings.begin(), *limit);
  }
  append(findings, device_findings(job));
  add(staged_sends(job));
  const auto blind = not_watched(job.watch);
  add(blind);
  const bool came_to_its_end = std::ranges::all_of(job.watch.ranks, [&](const WatchedRank& rank) {
    return !rank.sites_dropped && (rank.phase == Phase::finished);
  });
  if (judged.results.empty() && came_to_its_end && !blind && !limit)
    add(no_device_buffers(job.watch));
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  diagnosis.job = summarise(job, crash);
  diagnosis.job->copies = describe_copies(copies_of(job.watch));
  diagnosis.calls = std::move(judged.results);
  diagnosis.findings = std::move(findings);
  for (BackendDiagnosis& backend : diagnosis.backends) backend.asked = false;
}

}  // namespace gmd::inline diagnose
