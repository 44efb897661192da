// Where ranks ran, held against their node's GPUs and network cards.
#pragma once

#include "diagnose/clues.h"

namespace gmd::inline diagnose {

/// These cost speed or IPC, and never lower a verdict by themselves.
Findings placement_findings(const Facts& facts, const Run& run);

}  // namespace gmd::inline diagnose
