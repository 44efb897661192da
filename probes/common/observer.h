// Sees what a process asks of a GPU's driver, and passes each call on.
//
// It changes the addresses in the symbol tables of the GPU libraries that are loaded. So a caller
// gets a wrapper whether it links the library, asks dlsym or asks cuGetProcAddress, and no symbol
// appears that was not there. Functions that allocate are left alone, since UCX patches those.
#pragma once

#include "model/copies.h"

namespace gmd::inline common {

struct Listener {
  bool (*is_listening)() = nullptr;  ///< to the calling thread, now
  void (*on_copies)(const Copies& copies) = nullptr;
  void (*on_question)(const void* address) = nullptr;  ///< for its kind of memory; may be null
};

/// Call it again, with the same listener, once more libraries may have been loaded.
void observe_gpu_libraries(const Listener& listener, bool mpi_has_started = false);

}  // namespace gmd::inline common
