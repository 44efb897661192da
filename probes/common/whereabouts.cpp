#include "common/whereabouts.h"

#include <mutex>
#include <set>

#include "common/objects.h"
#include "vendor/cuda.h"
#include "vendor/hsa.h"

namespace gmd::inline common {
namespace {

struct Imports {
  std::mutex mutex;
  std::multiset<std::uintptr_t> bases;  ///< a handle can be opened more than once
};

Imports& imports() {
  static auto* const instance = new Imports;  // never destroyed: libraries copy in their exit code
  return *instance;
}

/// Of the allocation, or 0 for what is not device memory.
std::uintptr_t cuda_base(std::uintptr_t address) {
  namespace a = cuda::pointer_attribute;
  static const Entry attributes(find_loaded("libcuda.so"), "cuPointerGetAttributes");
  static constexpr std::array kAsked{a::kMemoryType, a::kIsManaged, a::kRangeStart};
  unsigned type = 0;
  unsigned managed = 0;
  std::uintptr_t base = address;
  std::array<void*, kAsked.size()> answers{&type, &managed, &base};
  attributes(unsigned{kAsked.size()}, kAsked.data(), answers.data(), address);
  return type == cuda::kMemoryTypeDevice && managed == 0 ? base : 0;
}

}  // namespace

void note_cuda_import(std::uintptr_t address, bool is_open) {
  const std::uintptr_t base = cuda_base(address);
  const std::scoped_lock lock(imports().mutex);
  if (is_open) imports().bases.insert(base);
  if (!is_open) imports().bases.extract(base);
}

Whereabouts ask_cuda(std::uintptr_t address) {
  const std::uintptr_t base = cuda_base(address);
  if (base == 0) return Whereabouts::host;
  const std::scoped_lock lock(imports().mutex);
  return imports().bases.contains(base) ? Whereabouts::imported : Whereabouts::device;
}

Whereabouts ask_hsa(std::uintptr_t address) {
  static void* const runtime = find_loaded("libhsa-runtime64");
  static const Entry pointer_info(runtime, "hsa_amd_pointer_info");
  static const Entry agent_info(runtime, "hsa_agent_get_info");
  hsa::PointerInfo info{.size = sizeof info};
  pointer_info(address, &info, nullptr, nullptr, nullptr);
  if (info.type == hsa::pointer_type::kIpc) return Whereabouts::imported;
  int kind = hsa::kDeviceTypeCpu;
  if (info.type == hsa::pointer_type::kAllocated)
    agent_info(info.owner, hsa::agent_info::kDevice, &kind);
  return kind == hsa::kDeviceTypeGpu ? Whereabouts::device : Whereabouts::host;
}

}  // namespace gmd::inline common
