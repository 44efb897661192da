// What the launches showed: from each rank's events to one result for each step.
#pragma once

#include "rules/prediction.h"

namespace gmd::inline diagnose {

struct StepResult {
  OperationResult outcome;
  bool settled = false;      ///< another launch would tell nothing new
  bool unexplained = false;  ///< the job ended here, and no rank said why
  bool witnessed = false;    ///< every rank's MPI asked the GPU runtime about its buffers

  // What any launch showed, whichever of them gave the outcome.
  bool passed = false;
  bool saw_wrong_data = false;
  std::string unproven_failure;  ///< one that only missing records kept from counting

  [[nodiscard]] bool is_intermittent() const { return passed && outcome.result == Result::fail; }
};

/// By index_of(step).
using StepResults = std::map<std::size_t, StepResult>;

struct Transfers {
  std::vector<const Run*> runs;
  StepResults results;                        ///< for the scopes that the ranks covered
  std::vector<std::ptrdiff_t> settled_after;  ///< how many, after each launch
  std::vector<Scope> scopes;
  JobSize size;  ///< of the largest job
  bool emulated = false;
  bool cpu_reads_device = false;

  [[nodiscard]] Evidence evidence() const {
    return emulated ? Evidence::emulated : Evidence::device;
  }

  /// A step with other than host memory was tried.
  [[nodiscard]] bool reached_device() const;

  /// What each operation that was tried did with device buffers.
  [[nodiscard]] OperationAnswers operations() const;

  /// Of large sends.
  [[nodiscard]] Route route(Scope scope) const;

  /// How a job failed in or after MPI_Finalize, if one did.
  [[nodiscard]] std::optional<std::string> failure_at_end() const;

  /// A step of the verdict failed in one launch and passed in another.
  [[nodiscard]] bool is_intermittent() const;

  /// The step's operation failed on its memory and in its scope, so no other size need be tried.
  [[nodiscard]] bool failed_at_some_size(const Step& step) const;

  /// A core operation that failed on host buffers, or null.
  [[nodiscard]] const StepResult* failed_control(Scope scope) const;
};

/// Takes the launches that ran under `change`.
Transfers read_transfers(const Facts& facts, Backend backend, const Change& change,
                         const Prediction& prediction, Purpose purpose = Purpose::transfer);

void add_launch(StepResults& results, const Facts& facts, const Run& run,
                const Prediction& prediction);

/// One rank crashed in MPI_Init while others came out of it. That is often a race on busy cores,
/// and says nothing of the next launch.
bool crashed_in_init(const Run& run);

/// The first rank whose device did not start, or null.
const RankLog* rank_without_device(const Run& run);

std::string describe(const DeathReport& death);
std::string describe_ending(const Run& run);

}  // namespace gmd::inline diagnose
