#pragma once

#include "inspect/loader.h"
#include "model/facts.h"

namespace gmd::inline inspect {

/// The variables that an installation's module or activation script would set and that it cannot
/// start without. Empty for one that works as it is.
Change missing_activation(const Loader& loader, const Mpi& mpi, const Environment& environment);

}  // namespace gmd::inline inspect
