// The collectors that follow an MPI to everything that it loads and reads.
#pragma once

#include "inspect/loader.h"
#include "model/facts.h"

namespace gmd::inline inspect {

/// Names the vendor and version from the library's own strings and symbols.
Mpi identify_mpi(const Loader& loader, int library);

/// Open MPI's directories, as compiled in and as the OPAL_* variables move them.
struct OpenMpiDirectories {
  std::string prefix;
  std::string configuration;
  std::string components;
  std::string data;
};

OpenMpiDirectories openmpi_directories(const Loader& loader, const Mpi& mpi,
                                       const Environment& environment);

/// Adds what the parameter files set. They can set variables too, so `environment` may change.
/// From 5.0 mpirun is PRRTE, which reads some of the files itself and passes them on as variables.
void read_mca_files(Facts& facts, const FileSystem& files, const OpenMpiDirectories& directories,
                    bool under_prrte, Environment& environment);

/// The variables that mpirun gives to the ranks. A file that it refuses is noted in `facts`.
Settings read_prrte_tune_files(Facts& facts, const FileSystem& files, const Words& paths,
                               const Environment& environment);

void read_mpich_file(Facts& facts, const FileSystem& files, const std::string& path);
void read_mvapich2_files(Facts& facts, const FileSystem& files, const Environment& environment);
void read_ucx_file(Facts& facts, const FileSystem& files, const std::string& path);

void collect_openmpi(Facts& facts, Mpi& mpi, Loader& loader, const Environment& environment);
void collect_mpich_family(Facts& facts, Mpi& mpi, Loader& loader, const Environment& environment);
void collect_ucx(Facts& facts, Loader& loader, const Environment& environment);
void collect_libfabric_providers(Loader& loader, const Environment& environment);

/// Adds a setting unless a stronger source has set it. An unknown name is kept only as a
/// misspelling.
void add_weaker_setting(Facts& facts, const Setting& setting);

/// The text of a settings file, or nothing. A file that exists and cannot be read is noted.
std::string read_settings_file(Facts& facts, const FileSystem& files, const std::string& path);

}  // namespace gmd::inline inspect
