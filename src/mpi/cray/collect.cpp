#include "mpi/mpich/collect.h"

namespace gmd::mpi::cray {
namespace {

void find_gtl(Mpi& mpi, const FileSystem& files, const Environment& environment) {
  // The library is in <root>/ofi/<compiler>/<version>/lib, and GTL in <root>/gtl/lib.
  const std::string root = parent_of(parent_of(parent_of(mpi.prefix)));
  Words directories{mpi.prefix + "/lib", mpi.prefix + "/gtl/lib", root + "/gtl/lib"};
  if (const std::string named = environment.get("CRAY_MPICH_ROOTDIR"); !named.empty()) {
    directories.insert(directories.begin(), named + "/gtl/lib");
  }
  for (const char* name : {"libmpi_gtl_cuda.so", "libmpi_gtl_hsa.so", "libmpi_gtl_ze.so"}) {
    for (const std::string& directory : directories) {
      std::string path = directory + '/' + name;
      if (!files.is_file(path)) path += ".0";
      if (!files.is_file(path)) continue;
      mpi.gtl_libraries.push_back(path);
      break;
    }
  }
}

bool identify(Collection& it) {
  constexpr std::string_view kMark = "CRAY MPICH version";
  if (it.elf().constant_with(kMark).empty() && !file_name(it.path()).starts_with("libmpi_cray"))
    return false;
  mpich::read_build(it);
  it.mpi.version = version_after(it.elf(), kMark);
  for (const std::string& part : split(it.path(), "/")) {
    if (it.mpi.version.empty() && leading_version(part) == part) it.mpi.version = part;
  }
  return true;
}

void collect(Collection& it) {
  mpich::collect(it);
  find_gtl(it.mpi, it.files(), it.environment);
  // Without a program, the question is about one that links GTL, so its needs are followed too.
  for (const std::string& path : it.facts.program ? Words{} : it.mpi.gtl_libraries)
    it.loader.open(path, kNoLibrary, Via::plugin);
}

}  // namespace

Collector collector() {
  return {.library_stems = {"libmpi_cray", "libmpi_gnu", "libmpi_nvidia", "libmpi_amd",
                            "libmpi_intel", "libmpi_aocc"},
          .module_variable = "CRAY_MPICH_DIR",
          .module_compilers = {"cc", "CC", "ftn"},
          .identify = identify,
          .collect = collect};
}

}  // namespace gmd::mpi::cray
