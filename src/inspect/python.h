#pragma once

#include "inspect/loader.h"

namespace gmd::inline inspect {

/// Loads what `from mpi4py import MPI` would load in this interpreter, without running it.
/// Returns the extension module's path, or nothing if the interpreter has no mpi4py.
std::string import_mpi4py(Loader& loader, int interpreter, const Environment& environment);

}  // namespace gmd::inline inspect
