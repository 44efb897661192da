// What the probe and the watcher may ask of the emulator. Exporting these symbols is what marks a
// driver as emulated.
#pragma once

#include "model/copies.h"

namespace gmd::emulator {

/// What happened to device memory since it was last asked for.
struct Activity {
  Copies copies;
  bool host_access = false;  ///< the CPU touched a decoy
};

using GapHandler = void (*)(const char* what);
using QuestionHandler = void (*)(const void* address);

}  // namespace gmd::emulator

#pragma GCC visibility push(default)
extern "C" {
void gmd_emulator_take_activity(gmd::emulator::Activity* activity);

/// How many kernels have run that could write the allocation, if the range is all of it.
std::uint64_t gmd_emulator_kernel_writes(std::uintptr_t address, std::size_t size);

/// Runs the pending work that writes within the range, and what must come before it.
void gmd_emulator_finish_writes(std::uintptr_t address, std::size_t size);

/// While this is on, new device allocations are within the CPU's reach.
void gmd_emulator_expose(bool exposing);

/// The handler learns of each address whose kind of memory HIP or HSA is asked for.
void gmd_emulator_on_question(gmd::emulator::QuestionHandler handler);

/// Gaps that were raised before the handler was set are passed to it at once.
void gmd_emulator_on_gap(gmd::emulator::GapHandler handler);

/// Reports something that a real driver does and the emulator cannot, such as running a kernel.
void gmd_emulator_gap(const char* what);
}
#pragma GCC visibility pop
