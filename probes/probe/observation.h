// What the probe can see of the MPI's dealings with a buffer, beyond whether the data arrives.
#pragma once

#include <vector>

#include "emulator/core/control.h"
#include "probe/device.h"

namespace gmd::probe {

struct Observations {
  emulator::Activity activity;
  std::vector<const void*> questions;  ///< addresses whose kind of memory was asked for
};

/// Recognises the emulator by its symbols, also when it was installed as the driver.
bool connect_emulator(const std::string& driver_file);

/// Tests whether the CPU finds the device's data at the device's address. If it does, an MPI that
/// knows nothing of GPUs delivers correct data too, so questions are recorded. They also are on
/// the emulated AMD device, whose libraries use the CPU on purpose. Call it before the MPI loads.
void start_observing(Device& device, const Orders& orders);

/// The MPI may have brought a runtime with it.
void observe_new_libraries();

bool records_questions();

/// Whether allocate_exposed() works.
bool can_expose();

/// Emulated device memory that the CPU can reach, as on a GPU with a large BAR.
void* allocate_exposed(Device& device, std::size_t bytes);

/// What happened since the last call.
Observations take_observations();

}  // namespace gmd::probe
