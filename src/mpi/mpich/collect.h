// What MPICH's collector lends to those of the MPIs that are made from it.
#pragma once

#include "inspect/collector.h"

namespace gmd::mpi::mpich {

/// Whether the library's version string has `mark`. If so, takes the version that follows it, the
/// configure line and the device. Derivatives keep their parent's strings, and so are tried first.
bool identify_by(Collection& it, std::string_view mark);

/// Takes the configure line, the device, and the version if it is still missing.
void read_build(Collection& it);

/// Takes the GPU code from the library's imports, and adds what `collect_files` does.
void collect(Collection& it);

/// The same, for an MPI that has the yaksa datatype engine.
void collect_with_yaksa(Collection& it);

/// Finds mpichversion, and reads the settings file of 4.2 and later.
void collect_files(Collection& it);

void read_mpich_file(Facts& facts, const FileSystem& files, const std::string& path);

}  // namespace gmd::mpi::mpich
