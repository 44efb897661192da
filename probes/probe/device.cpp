#include "probe/device.h"

#include <unistd.h>

#include <cstdlib>

#include "probe/library.h"
#include "probe/observation.h"
#include "probe/records.h"

namespace gmd::probe {
namespace {

/// The loader matches a name against libraries that are already loaded before it searches, so
/// these win over any RPATH without entering the MPI's symbol scope as a preload would.
std::string load_stand_ins(const Orders& orders) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"})
    unsetenv(name);  // they name physical devices
  for (const std::string& name : orders.zeroed_if_emulated) setenv(name.c_str(), "0", 1);
  for (const std::string& path : orders.stand_ins) {
    if (dlopen(path.c_str(), RTLD_NOW) == nullptr) return loader_error();
  }
  return orders.stand_ins.empty() ? "there is no emulator for this backend" : "";
}

/// A driver cannot be unloaded, so the emulator needs a fresh process.
void restart_emulated(Orders orders, char* program) {
  orders.driver = DriverChoice::emulated;
  Words texts = write_orders(orders);
  std::vector<char*> words{program};
  for (std::string& text : texts) words.push_back(text.data());
  words.push_back(nullptr);
  execv("/proc/self/exe", words.data());
}

/// The MPI's own runtime comes first: two major versions in one process would not share memory.
std::vector<std::string> hip_runtimes(const Orders& orders) {
  if (orders.driver == DriverChoice::emulated) return {"libgmd_hip.so"};
  std::vector<std::string> files = orders.runtimes;
  files.insert(files.end(),
               {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"});
  const char* prefix = std::getenv("ROCM_PATH");
  files.push_back(std::string(prefix != nullptr ? prefix : "/opt/rocm") + "/lib/libamdhip64.so");
  return files;
}

std::unique_ptr<Device> make_device(const Orders& orders) {
  if (orders.backend == Backend::rocm)
    return make_hip_device(hip_runtimes(orders), orders.integrated_gpus);
  if (orders.backend == Backend::level_zero) return make_level_zero_device();
  return make_cuda_device(orders.driver == DriverChoice::emulated || orders.linked_driver.empty()
                              ? "libcuda.so.1"
                              : orders.linked_driver);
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

std::unique_ptr<Device> open_device(const Orders& orders, char** argv) {
  std::unique_ptr<Device> device = make_device(orders);
  const bool emulate = orders.driver == DriverChoice::emulated;
  DeviceState state;
  if (emulate) state.detail = load_stand_ins(orders);
  if (state.detail.empty()) attempt(state, [&] { device->start(orders.local_rank, state); });
  if (state.status != DeviceStatus::ready) {
    if (orders.driver == DriverChoice::installed_or_emulated) restart_emulated(orders, argv[0]);
    if (emulate) state.status = DeviceStatus::emulator_failed;
  }
  state.emulated = connect_emulator(state.driver_file);
  if (emulate && !state.emulated && state.status == DeviceStatus::ready) {
    state.status = DeviceStatus::emulator_failed;
    state.detail = "the driver " + state.driver_file + " is preloaded and cannot be replaced";
  }
  if (state.status == DeviceStatus::ready && !orders.steps.empty())
    attempt(state, [&] { start_observing(*device, orders); });
  emit<DeviceReport>(state);
  if (!orders.steps.empty())
    emit(record::Place{orders.cpus, orders.numa_nodes, state.uuid, state.address,
                       state.out_of_reach});
  return state.status == DeviceStatus::ready ? std::move(device) : nullptr;
}

}  // namespace gmd::probe
