#include "inspect/activation.h"

#include "inspect/stack.h"

namespace gmd::inline inspect {
namespace {

/// An MPI without an RPATH misses its own libraries, or takes those of the system's MPI.
bool misses_own_libraries(const Loader& loader, const Mpi& mpi, const std::string& directory) {
  const auto has_own_copy = [&](const Library& library) {
    const bool from_system = library.via == Via::cache || library.via == Via::system;
    if (library.found() && !(from_system && library.role == Role::mpi_runtime)) return false;
    const ElfFile* own = loader.machine().elf.get(directory + '/' + library.name);
    return own != nullptr && own != loader.machine().elf.get(library.path);
  };
  return find_needed(loader.libraries(), mpi.library, has_own_copy) != nullptr;
}

void activate_intel(Change& change, const FileSystem& files, const Mpi& mpi,
                    const std::string& directory, const Environment& environment) {
  if (environment.find("I_MPI_ROOT") != nullptr) return;
  change.env.emplace_back("I_MPI_ROOT", mpi.prefix);
  for (const char* below : {"/opt/mpi/libfabric/lib", "/libfabric/lib", "/lib/libfabric", "/lib"}) {
    const std::string fabric = mpi.prefix + below;
    if (!files.is_file(fabric + "/libfabric.so.1")) continue;
    if (fabric != directory)
      change.env.emplace_back("LD_LIBRARY_PATH", environment.appended("LD_LIBRARY_PATH", fabric));
    if (environment.find("FI_PROVIDER_PATH") == nullptr) {
      change.env.emplace_back("FI_PROVIDER_PATH",
                              files.is_directory(fabric + "/prov") ? fabric + "/prov" : fabric);
    }
    return;
  }
}

}  // namespace

Change missing_activation(const Loader& loader, const Mpi& mpi, const Environment& environment) {
  const FileSystem& files = loader.machine().files;
  const std::string directory = parent_of(at(loader.libraries(), mpi.library).path);
  Change change;
  // A program's own search path is the patient, and is left as it is.
  if (find_role(loader.libraries(), Role::program) == nullptr &&
      misses_own_libraries(loader, mpi, directory)) {
    change.env.emplace_back("LD_LIBRARY_PATH", environment.appended("LD_LIBRARY_PATH", directory));
  } else if (mpi.vendor == Vendor::intel) {
    activate_intel(change, files, mpi, directory, environment);
  } else if (mpi.is_openmpi() && environment.find("OPAL_PREFIX") == nullptr &&
             !files.is_directory(openmpi_directories(loader, mpi, environment).prefix)) {
    // It was moved after it was built, as HPC-X always is.
    change.env.emplace_back("OPAL_PREFIX", mpi.prefix);
    if (Version::parse(mpi.version).major >= 5) {
      for (const char* name : {"PRTE_PREFIX", "PMIX_PREFIX"})
        change.env.emplace_back(name, mpi.prefix);
    }
  }
  return change;
}

}  // namespace gmd::inline inspect
