// The tool as a rank: it examines the node that it was started on, and then becomes the probe.
#pragma once

#include "system/environment.h"
#include "system/resources.h"

namespace gmd::inline examine {

/// `arguments` are those after kRankCommand.
[[noreturn]] void run_as_rank(const Words& arguments, const Environment& given,
                              const Resources& resources);

}  // namespace gmd::inline examine
