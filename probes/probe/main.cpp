// The probe: one binary that loads any MPI, moves GPU buffers with it and says what happened.
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <functional>

#include "probe/bench.h"
#include "probe/session.h"
#include "probe/step_runner.h"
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
  emit(RecordKind::load_failed, loader_error());
  usleep(300'000);  // the launcher is about to end the job, and other nodes have yet to report
  return nullptr;
}

using DeviceSource = std::function<Device*()>;

template <class Abi>
void run_session(const Arguments& arguments, const DeviceSource& get_device,
                 std::string_view host) {
  Session<Abi> session(arguments.backend);
  Device* device = get_device();
  BufferPool pool(device);
  if (!arguments.steps.empty() || !arguments.timed.empty())
    session.form_groups(host, device != nullptr);
  report_rdma_devices();
  StepRunner<Abi>(session, pool, arguments.stall).run(arguments.steps);
  Bench<Abi>(session, pool, arguments.stall).run(arguments.timed);
  emit(RecordKind::finalizing);
  set_deadline(arguments.stall);
  pool.release_all();
  session.mpi("MPI_Finalize");
}

void run_mpi(void* library, const Arguments& arguments, const DeviceSource& device,
             std::string_view host) {
  const Abi abi = detect_abi(library);
  std::array<char, kMaxMpiText> version{};
  int length = 0;
  call(library, "MPI_Get_library_version", version.data(), &length);
  const std::string_view text = version.data();
  emit(RecordKind::library, text.substr(0, text.find('\n')));
  if (abi == Abi::openmpi) run_session<OpenMpiAbi>(arguments, device, host);
  if (abi == Abi::mpich) run_session<MpichAbi>(arguments, device, host);
  if (abi == Abi::standard) run_session<StandardAbi>(arguments, device, host);
}

bool run(const Arguments& arguments, char** argv) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const std::string_view host = name.data();
  start_records(arguments.nonce, host);
  install_guard();
  set_deadline(arguments.timeout);

  // No record comes before this, since the process may start again with the emulator.
  std::unique_ptr<Device> device = arguments.late_device ? nullptr : open_device(arguments, argv);
  const auto get_device = [&] {
    if (arguments.late_device) device = open_device(arguments, argv);
    return device.get();
  };
  emit(RecordKind::start, host, arguments.gpus);
  for (auto fact = arguments.facts.begin(); arguments.facts.end() - fact >= 4; fact += 4)
    emit(RecordKind::fact, fact[0], fact[1], fact[2], fact[3]);
  report_launcher_files();
  // One that relies on its parent's symbols, as libucm does, loads only along with the parent.
  for (const std::string& path : arguments.preloads) dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  for (const std::string& path : arguments.preloads) {
    if (load(path) == nullptr) return false;
  }
  void* library = load(arguments.library);
  if (library == nullptr) return false;
  install_guard();
  if (arguments.ucx) report_ucx_memory_types(library);
  if (!arguments.ucx) run_mpi(library, arguments, get_device, host);
  emit(RecordKind::finished);
  return true;
}

}  // namespace
}  // namespace gmd::probe

int main(int argc, char** argv) {
  using namespace gmd::probe;
  static Arguments arguments;  // records use its nonce until the process is gone
  try {
    arguments = parse_arguments({argv + 1, argv + argc});
    const bool finished = run(arguments, argv);
    allow_exit();
    return finished ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu-mpi-doctor's probe: %s\n", error.what());
    return 1;
  }
}
