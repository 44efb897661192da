// The probe: one binary that loads any MPI, moves GPU buffers with it and says what happened.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <functional>

#include "probe/bench.h"
#include "probe/session.h"
#include "probe/step_runner.h"
#include "probe/turn_lock.h"
#include "probe/ucx_query.h"

namespace gmd::probe {
namespace {

Abi detect_abi(void* library) {
  // Native libraries export this function too, and answer -1.
  int major = -1;
  int minor = -1;
  if (dlsym(library, "MPI_Abi_get_version") != nullptr)
    call(library, "MPI_Abi_get_version", &major, &minor);
  if (major > 0) return Abi::standard;
  return dlsym(library, OpenMpiAbi::kCommWorld) != nullptr ? Abi::openmpi : Abi::mpich;
}

void* load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (library != nullptr) return library;
  emit(record::LoadFailed{loader_error()});
  usleep(300'000);  // the launcher is about to end the job, and other nodes have yet to report
  return nullptr;
}

using DeviceSource = std::function<Device*()>;

template <class Abi>
void run_session(const Orders& orders, const DeviceSource& get_device, std::string_view host) {
  TurnLock turn(orders.turn);
  Session<Abi> session(orders.backend);
  Device* device = get_device();
  observe_new_libraries();
  BufferPool pool(device);
  if (!orders.steps.empty() || !orders.timed.empty()) session.form_groups(host, device != nullptr);
  report_rdma_devices();
  turn.wait();
  StepRunner<Abi>(session, pool, std::chrono::seconds(orders.stall_seconds)).run(orders.steps);
  turn.pass_on();
  Bench<Abi>(session, pool, orders).run();
  emit(record::Finalizing{});
  set_deadline(std::chrono::seconds(orders.stall_seconds));
  pool.release_all();
  session.mpi("MPI_Finalize");
}

void run_mpi(void* library, const Orders& orders, const DeviceSource& device,
             std::string_view host) {
  const Abi abi = detect_abi(library);
  std::array<char, kMaxMpiText> version{};
  int length = 0;
  call(library, "MPI_Get_library_version", version.data(), &length);
  const std::string_view text = version.data();
  emit(record::LibraryVersion{text.substr(0, text.find('\n'))});
  if (abi == Abi::openmpi) run_session<OpenMpiAbi>(orders, device, host);
  if (abi == Abi::mpich) run_session<MpichAbi>(orders, device, host);
  if (abi == Abi::standard) run_session<StandardAbi>(orders, device, host);
}

bool run(const Orders& orders, char** argv) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Fresh pages for each of the MPI's temporary buffers would cost more than the transfers.
  if (!orders.steps.empty()) {
    mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
    mallopt(M_TRIM_THRESHOLD, 128 * kMiB);
  }
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const std::string_view host = name.data();
  start_records(orders.nonce, host);
  install_guard();
  set_deadline(std::chrono::seconds(orders.timeout_seconds));

  const bool late = orders.purpose == Purpose::late_device;
  // No record comes before this, since the process may start again with the emulator.
  std::unique_ptr<Device> device = late ? nullptr : open_device(orders, argv);
  const auto get_device = [&] {
    if (late) device = open_device(orders, argv);
    return device.get();
  };
  emit(record::Start{host, orders.gpus});
  for (const NodeFact& fact : orders.facts) emit(fact);
  for (const std::string& path : orders.launcher_files) emit(record::Scratch{path});
  // One that relies on its parent's symbols, as libucm does, loads only along with the parent.
  for (const std::string& path : orders.preloads) dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  for (const std::string& path : orders.preloads) {
    if (load(path) == nullptr) return false;
  }
  void* library = load(orders.library);
  if (library == nullptr) return false;
  install_guard();
  observe_new_libraries();
  if (orders.purpose == Purpose::ucx_query) {
    report_ucx_memory_types(library);
  } else {
    run_mpi(library, orders, get_device, host);
  }
  emit(record::Finished{});
  return true;
}

}  // namespace
}  // namespace gmd::probe

int main(int argc, char** argv) {
  using namespace gmd::probe;
  static gmd::Orders orders;  // records use its nonce until the process is gone
  try {
    orders = gmd::read_orders({argv + 1, argv + argc});
    // Stand-ins take their place.
    for (const std::string& runtime : orders.runtimes) {
      if (orders.driver == gmd::DriverChoice::emulated) std::erase(orders.preloads, runtime);
    }
    const bool finished = run(orders, argv);
    allow_exit();
    return finished ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu-mpi-doctor's probe: %s\n", error.what());
    return 1;
  }
}
