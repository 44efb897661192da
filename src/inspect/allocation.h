// The scheduler's allocation that the tool runs in. Outside one, no launch may queue a job.
#pragma once

#include "model/facts.h"
#include "system/environment.h"
#include "system/file_system.h"

namespace gmd::inline inspect {

void read_allocation(Node& node, const FileSystem& files, const Environment& environment);

}  // namespace gmd::inline inspect
