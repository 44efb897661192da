// What the launches showed: from each rank's events to one result for each step.
#pragma once

#include "diagnose/prediction.h"

namespace gmd::inline diagnose {

struct Cell {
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

struct Transfers {
  std::vector<const Run*> runs;
  std::map<std::size_t, Cell> cells;  ///< by index_of(step), for the scopes that the ranks covered
  std::vector<Scope> scopes;
  bool emulated = false;
  bool cpu_reads_device = false;

  [[nodiscard]] Evidence evidence() const {
    return emulated ? Evidence::emulated : Evidence::device;
  }

  /// How a job failed in or after MPI_Finalize, if one did.
  [[nodiscard]] std::optional<std::string> failure_at_end() const;

  /// A step of the verdict failed in one launch and passed in another.
  [[nodiscard]] bool is_intermittent() const;

  /// The cell of a core operation that failed on host buffers, or null.
  [[nodiscard]] const Cell* failed_control(Scope scope) const;

  /// `prediction` vouches for a core collective that the emulator cannot run.
  [[nodiscard]] ScopeVerdict judge(Scope scope, const Path& prediction) const;
};

/// Takes the launches that ran under `change`.
Transfers read_transfers(const Facts& facts, Backend backend, const Change& change,
                         const Prediction& prediction, Purpose purpose = Purpose::transfer);

/// The worse of the scopes. Unknown if the launches covered none.
ScopeVerdict tested_verdict(const Transfers& transfers, const Prediction& prediction);

/// One rank crashed in MPI_Init while others came out of it. That is often a race, as in Open MPI
/// 4.1's smcuda on busy cores, and says nothing of the next launch.
bool tripped_at_start(const Run& run);

/// The first rank whose device did not start, or null.
const RankLog* rank_without_device(const Run& run);

std::string describe(const DeathReport& death);
std::string describe_ending(const Run& run);

}  // namespace gmd::inline diagnose
