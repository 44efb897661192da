// Which modules provide an MPI.
#pragma once

#include "survey/candidate.h"
#include "survey/module_system.h"

namespace gmd::inline survey {

/// The modules that pull in the fewest others come first.
Candidates search_modules(ModuleSystem system, Words& problems);

}  // namespace gmd::inline survey
