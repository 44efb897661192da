// The kinds of GPU, one row each.
#pragma once

#include "model/named_enum.h"

namespace gmd {

GMD_ENUM(Backend, cuda, rocm, level_zero)

struct BackendRow {
  Backend backend;
  std::string_view title;
  std::string_view short_name;  ///< in the names of modules, configure options and queries
  std::string_view usual_toolkit;
  std::string_view device_file;      ///< present on a node that has such a GPU
  std::string_view kernel_launches;  ///< functions, parted by blanks
  std::string_view pool_allocators;
  bool emulated;
};

inline constexpr auto kBackends = std::to_array<BackendRow>({
    {Backend::cuda, "CUDA", "cuda", "/usr/local/cuda", "/dev/nvidiactl",
     "cudaLaunchKernel cuLaunchKernel",
     "cudaMallocAsync cudaMallocFromPoolAsync cuMemAllocAsync cuMemAllocFromPoolAsync cuMemCreate",
     true},
    {Backend::rocm, "ROCm", "rocm", "/opt/rocm", "/dev/kfd", "hipLaunchKernel", "", true},
    {Backend::level_zero, "Level Zero", "ze", "/usr", "/dev/dri/renderD128", "", "", false},
});

constexpr const BackendRow& row_of(Backend backend) {
  return *std::ranges::find(kBackends, backend, &BackendRow::backend);
}

constexpr std::string_view title_of(Backend backend) { return row_of(backend).title; }

}  // namespace gmd
