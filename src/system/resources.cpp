#include "system/resources.h"

#include "system/file_system.h"

namespace gmd::inline system {

Resources Resources::beside_this_program() {
  const std::string tool = FileSystem().link_target("/proc/self/exe");
  return {tool, normal_path(parent_of(tool) + "/" GMD_BIN_TO_RESOURCES)};
}

Words Resources::emulated_driver(Backend backend) const {
  const std::string base = emulator_directory();
  if (backend == Backend::rocm)
    return {base + "/libhsa-runtime64.so.1", base + "/libhsa-runtime64.so"};
  if (backend != Backend::cuda) return {};
  return {base + "/libcuda.so.1", base + "/libcuda.so", base + "/libnvidia-ml.so.1"};
}

Words Resources::emulated_runtime(std::string_view soname) const {
  // libcudart.so.12 is in cudart-12.
  const Words parts = split(soname, ".");
  if (parts.size() < 3 || !soname.starts_with("lib")) return {};
  const std::string base = emulator_directory() + '/' + parts[0].substr(3) + '-' + parts[2] + '/';
  if (!FileSystem().is_file(base + std::string(soname))) return {};
  return {base + std::string(soname), base + parts[0] + ".so"};
}

}  // namespace gmd::inline system
