// GPU code and companion libraries of MPICH and its derivatives.
#include "inspect/stack.h"
#include "model/info_output.h"

namespace gmd::inline inspect {
namespace {

struct GpuSigns {
  Backend backend;
  std::array<std::string_view, 3> pointer_queries;
  std::array<std::string_view, 2> packages;  ///< as in --with-cuda
  std::string_view loaded_by_name;           ///< Intel MPI opens the driver at run time
};

constexpr auto kSigns = std::to_array<GpuSigns>({
    {Backend::cuda,
     {"cudaPointerGetAttributes", "cuPointerGetAttribute", "cuPointerGetAttributes"},
     {"cuda"},
     "libcuda.so"},
    {Backend::rocm, {"hipPointerGetAttributes", "hipPointerGetAttribute"}, {"hip", "rocm"}, ""},
    {Backend::level_zero, {"zeMemGetAllocProperties"}, {"ze"}, "libze_loader.so"},
});

bool configured_with(const Mpi& mpi, const GpuSigns& signs) {
  return std::ranges::any_of(signs.packages, [&](std::string_view package) {
    return configure_choice(mpi.configure, std::string(package)) == true;
  });
}

/// A GPU library among the dependencies proves nothing: hwloc or a link line can put it there.
/// An MPI that takes device buffers has to ask what kind of memory a pointer is.
bool has_gpu_code(const Mpi& mpi, const ElfFile& elf, const GpuSigns& signs) {
  if (mpi.vendor == Vendor::intel) {
    return !signs.loaded_by_name.empty() && !elf.constant_with(signs.loaded_by_name).empty();
  }
  const auto imports = elf.imports();
  // MPICH's datatype engine has kernels, and asks about pointers, even where configure found no
  // libcuda and left MPICH's own support out. Only that support calls the driver.
  if (signs.backend == Backend::cuda && (mpi.vendor == Vendor::mpich || mpi.product == "MVAPICH") &&
      has(imports, "__cudaRegisterFatBinary"))
    return has(imports, "cuMemGetAddressRange_v2");
  for (const std::string_view symbol : imports) {
    if (has(signs.pointer_queries, symbol)) return true;
    if (signs.backend == Backend::cuda && symbol == "pscom_is_gpu_mem") return true;
  }
  // With a static runtime there is no import to see, so the build must have asked for it too.
  return configured_with(mpi, signs) &&
         std::any_of(elf.needed.begin(), elf.needed.end(),
                     [&](auto name) { return backend_of_library(name) == signs.backend; });
}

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

/// From 4.2. Empty for a build that reads none.
std::string settings_file(const Mpi& mpi, const ElfFile& elf) {
  constexpr std::string_view kOption = "--with-configfile=/";
  for (const std::string& word : split(mpi.configure, " '")) {
    if (word.starts_with(kOption)) return word.substr(kOption.size() - 1);
  }
  const std::string_view usual = elf.constant_with("/etc/mpich.conf");
  return usual.starts_with('/') ? std::string(usual) : "";
}

}  // namespace

void collect_mpich_family(Facts& facts, Mpi& mpi, Loader& loader, const Environment& environment) {
  const FileSystem& files = loader.machine().files;
  for (const GpuSigns& signs : kSigns) {
    if (has_gpu_code(mpi, *loader.file(mpi.library), signs)) mpi.gpu_code.push_back(signs.backend);
  }
  if (files.is_executable(mpi.prefix + "/bin/mpichversion"))
    mpi.info_program = mpi.prefix + "/bin/mpichversion";
  if (mpi.product == "MVAPICH2") read_mvapich2_files(facts, files, environment);
  if (const std::string path = settings_file(mpi, *loader.file(mpi.library)); !path.empty())
    read_mpich_file(facts, files, path);
  if (mpi.vendor == Vendor::intel) loader.open("libfabric.so.1", mpi.library, Via::plugin);
  if (mpi.vendor != Vendor::cray) return;
  find_gtl(mpi, files, environment);
  // Without a program, the question is about one that links GTL, so its needs are followed too.
  for (const std::string& path : facts.program ? Words{} : mpi.gtl_libraries)
    loader.open(path, kNoLibrary, Via::plugin);
}

}  // namespace gmd::inline inspect
