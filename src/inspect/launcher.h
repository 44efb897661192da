#pragma once

#include "inspect/loader.h"
#include "model/facts.h"

namespace gmd::inline inspect {

/// Describes the user's `line`; without one, finds the allocation's launcher and the MPI's own.
/// `preferred` is the one that the user named with --mpi, if any.
void find_launchers(Facts& facts, Machine& machine, const Mpi& mpi, const Words& line,
                    const std::string& preferred, const Environment& environment);

}  // namespace gmd::inline inspect
