// Runs foreign programs from a list of words. Each has a deadline, and none outlives its call.
#pragma once

#include <chrono>
#include <functional>

#include "model/environment.h"
#include "model/runs.h"

namespace gmd::inline system {

enum class Stream : std::uint8_t { output, error };

struct Job {
  Words command;  ///< the first word is a path
  Environment environment;
  std::chrono::milliseconds deadline{};

  /// Gets what the job writes, in pieces. Returning true says that nothing more is expected, and
  /// the job is stopped unless it ends by itself soon after.
  std::function<bool(Stream, std::string_view)> on_output;

  /// While this holds, an interrupt waits a moment: an MPI that is killed in MPI_Init leaves files
  /// in /dev/shm that it would have removed, and that nobody else can prove to be its own.
  std::function<bool()> is_starting = [] { return false; };
};

struct JobResult {
  Ending ending = Ending::exited;
  int status = 0;  ///< the exit status, the signal, or errno for a job that did not start
  std::chrono::milliseconds duration{};
};

/// Runs the jobs side by side. Under an InterruptGuard, a signal stops them all.
std::vector<JobResult> run_jobs(const std::vector<Job>& jobs);

/// Holds SIGINT, SIGTERM and SIGHUP back while it lives, so that they end jobs and remove files
/// first.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  static void throw_if_interrupted();
};

/// Replaces this process. Returns only by throwing.
[[noreturn]] void become(const Words& command, const Environment& environment);

}  // namespace gmd::inline system
