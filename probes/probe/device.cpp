#include "probe/device.h"

#include <unistd.h>

#include <cstdlib>

#include "probe/library.h"
#include "probe/observation.h"
#include "probe/records.h"
#include "system/local_rank.h"

namespace gmd::probe {
namespace {

/// The loader matches a name against libraries that are already loaded before it searches, so
/// these win over any RPATH without entering the MPI's symbol scope as a preload would.
std::string load_stand_ins(const Arguments& arguments) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"})
    unsetenv(name);  // they name physical devices
  for (const char* limit : kCpuCopyLimits) {
    if (arguments.backend == Backend::rocm) setenv(limit, "0", 1);
  }
  for (const std::string& path : arguments.stand_ins) {
    if (dlopen(path.c_str(), RTLD_NOW) == nullptr) return loader_error();
  }
  return arguments.stand_ins.empty() ? "there is no emulator for this backend" : "";
}

/// A driver cannot be unloaded, so the emulator needs a fresh process.
void restart_emulated(char** argv) {
  std::string choice = "driver=emulated";
  std::vector<char*> words;
  for (char** word = argv; *word != nullptr; ++word) words.push_back(*word);
  words.push_back(choice.data());
  words.push_back(nullptr);
  execv("/proc/self/exe", words.data());
}

/// The MPI's own runtime comes first: two major versions in one process would not share memory.
std::vector<std::string> hip_runtimes(const Arguments& arguments) {
  if (arguments.driver == DriverChoice::emulated) return {"libgmd_hip.so"};
  std::vector<std::string> files = arguments.runtimes;
  files.insert(files.end(),
               {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"});
  const char* prefix = std::getenv("ROCM_PATH");
  files.push_back(std::string(prefix != nullptr ? prefix : "/opt/rocm") + "/lib/libamdhip64.so");
  return files;
}

std::unique_ptr<Device> make_device(const Arguments& arguments) {
  if (arguments.backend == Backend::rocm)
    return make_hip_device(hip_runtimes(arguments), arguments.integrated);
  if (arguments.backend == Backend::level_zero) return make_level_zero_device();
  return make_cuda_device(arguments.driver == DriverChoice::emulated ? "libcuda.so.1"
                                                                     : arguments.linked_driver);
}

/// Notes in `state` why `action` failed.
void attempt(DeviceState& state, const auto& action) {
  try {
    action();
    state.status = DeviceStatus::ready;
  } catch (const MissingSymbol& error) {
    state.status = DeviceStatus::old_driver;
    state.detail = error.what();
  } catch (const DeviceError& error) {
    state.status = error.status;
    state.detail = error.what();
  }
}

}  // namespace

std::unique_ptr<Device> open_device(const Arguments& arguments, char** argv) {
  std::unique_ptr<Device> device = make_device(arguments);
  const bool emulate = arguments.driver == DriverChoice::emulated;
  DeviceState state;
  if (emulate) state.detail = load_stand_ins(arguments);
  if (state.detail.empty()) attempt(state, [&] { device->start(local_rank(), state); });
  if (state.status != DeviceStatus::ready) {
    if (arguments.driver == DriverChoice::installed_or_emulated) restart_emulated(argv);
    if (emulate) state.status = DeviceStatus::emulator_failed;
  }
  const bool emulated = connect_emulator(state.driver_file);
  if (emulate && !emulated && state.status == DeviceStatus::ready) {
    state.status = DeviceStatus::emulator_failed;
    state.detail = "the driver " + state.driver_file + " is preloaded and cannot be replaced";
  }
  if (state.status == DeviceStatus::ready && !arguments.steps.empty())
    attempt(state, [&] { start_observing(*device, arguments, argv); });
  emit(RecordKind::device, state.status, emulated, state.driver_file, state.driver_version,
       state.name, state.count, state.detail, state.exclusive);
  if (!arguments.steps.empty())
    emit(RecordKind::placement, arguments.cpus, arguments.numa_nodes, state.uuid, state.address);
  return state.status == DeviceStatus::ready ? std::move(device) : nullptr;
}

}  // namespace gmd::probe
