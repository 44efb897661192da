// The only loop: collect facts, ask what to run next, run it, until nothing is left to ask.
#pragma once

#include "inspect/inspect.h"
#include "model/report.h"
#include "runner/runner.h"

namespace gmd::inline examine {

Report examine_mpi(const Target& target, const Environment& environment, const Resources& resources,
                   const Progress& progress);

}  // namespace gmd::inline examine
