// Findings about everything around the MPI: the node, the program, the settings and the launcher.
#pragma once

#include "diagnose/prediction.h"

namespace gmd::inline diagnose {

/// Whether this node has the device, the driver and the libraries, going by its files.
Link usable_by_files(const Facts& facts, Backend backend, const Prediction& prediction);

/// The variables that are set and choose among this backend's devices, in the order they apply.
std::vector<const Setting*> visibility_settings(const Facts& facts, Backend backend);

Clue kfd_clue();
Finding exclusive_mode(const std::string& consequence, const Clue& clue);

Findings node_findings(const Facts& facts, Backend backend, const Prediction& prediction);
Findings program_findings(const Facts& facts, Backend backend, const Prediction& prediction);

/// Those that belong to no backend.
Findings installation_findings(const Facts& facts);

}  // namespace gmd::inline diagnose
