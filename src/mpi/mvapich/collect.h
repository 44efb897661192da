#pragma once

#include "mpi/mpich/collect.h"

namespace gmd::mpi::mvapich {

void read_mvapich2_files(Facts& facts, const FileSystem& files, const Environment& environment);

}  // namespace gmd::mpi::mvapich
