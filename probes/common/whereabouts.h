// Whether an address is on the host, on a GPU, or in another process's GPU memory. The questions
// start no runtime and leave no error in one.
#pragma once

#include <cstdint>

namespace gmd::inline common {

/// Managed memory counts as the host's.
enum class Whereabouts : std::uint8_t { host, device, imported };

/// NVIDIA's driver does not say which memory came through IPC, so it has to be told.
void note_cuda_import(std::uintptr_t address, bool is_open);

Whereabouts ask_cuda(std::uintptr_t address);
Whereabouts ask_hsa(std::uintptr_t address);

}  // namespace gmd::inline common
