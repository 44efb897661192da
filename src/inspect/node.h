// The node: its GPUs, kernel modules, network cards and scheduler.
#pragma once

#include "model/environment.h"
#include "model/facts.h"
#include "system/file_system.h"

namespace gmd::inline inspect {

/// Finds GPUs without their driver, since one that is present but unusable must not be emulated.
std::vector<Gpu> find_gpus(const FileSystem& files);

Node inspect_node(const FileSystem& files, const Environment& environment);

std::string host_name();

}  // namespace gmd::inline inspect
