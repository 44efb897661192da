// Findings about launches that did not get as far as a verdict.
#pragma once

#include "diagnose/transfers.h"

namespace gmd::inline diagnose {

/// Why the launches could not settle the verdict: the launcher, the device, the control or the
/// emulator.
Findings launch_obstacles(const Facts& facts, Backend backend, const Transfers& transfers);

/// What changes when the device is chosen after MPI_Init.
Findings late_device_findings(const Facts& facts, Backend backend, const Prediction& prediction);

/// What went wrong in a launch that a second try, or the MPI's own launcher, then replaced.
Findings abandoned_launches(const Facts& facts, const Transfers& transfers);

/// For a live check with nothing to launch it with.
Finding launcher_not_found(const Facts& facts);

}  // namespace gmd::inline diagnose
