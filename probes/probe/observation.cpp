#include "probe/observation.h"

#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "probe/library.h"
#include "probe/records.h"

namespace gmd::probe {
namespace {

void* emulated_driver = nullptr;
bool recording = false;
bool exposable = false;

struct Questions {
  std::mutex mutex;
  std::vector<const void*> addresses;
};

Questions& questions() {
  static auto* const instance = new Questions;  // never destroyed: libraries ask in their exit code
  return *instance;
}

void note_question(const void* address) {
  const std::scoped_lock lock(questions().mutex);
  auto& addresses = questions().addresses;
  if (addresses.empty() || addresses.back() != address) addresses.push_back(address);
}

bool cpu_can_read(Device& device) {
  constexpr std::uint64_t kMark = 0x6770752d6d706921;
  void* buffer = device.allocate(Allocation::device, sizeof kMark);
  device.copy(buffer, &kMark, sizeof kMark);
  // The kernel reads it for us, and answers with an error where we would get a signal.
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw DeviceError("no pipe to test the CPU's access with");
  std::uint64_t seen = 0;
  const bool readable = write(ends[1], buffer, sizeof seen) > 0 &&
                        read(ends[0], &seen, sizeof seen) > 0 && seen == kMark;
  for (const int end : ends) close(end);
  device.release(Allocation::device, buffer);
  return readable;
}

/// A runtime that LD_PRELOAD brought in is searched before anything that is opened later.
void get_ahead_of(const std::string& preloaded, const std::string& witness, char** argv) {
  const auto is_loaded = [](const char* name) { return dlsym(RTLD_DEFAULT, name) != nullptr; };
  if (preloaded.starts_with(witness) ||
      std::ranges::none_of(
          std::array{"hsa_amd_pointer_info", "hipPointerGetAttributes", "cuPointerGetAttribute"},
          is_loaded))
    return;
  setenv("LD_PRELOAD", (witness + ':' + preloaded).c_str(), 1);
  execv("/proc/self/exe", argv);
}

}  // namespace

bool connect_emulator(const std::string& driver_file) {
  void* driver =
      driver_file.empty() ? nullptr : dlopen(driver_file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr || dlsym(driver, "gmd_emulator_on_gap") == nullptr) return false;
  emulated_driver = driver;
  call<void>(driver, "gmd_emulator_on_gap", &report_gap);
  return true;
}

void start_observing(Device& device, const Orders& orders, char** argv) {
  if (orders.witness.empty()) return;
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (cpu_can_read(device)) {
    if (orders.purpose != Purpose::late_device && preloaded != nullptr)
      get_ahead_of(preloaded, orders.witness, argv);
    emit(record::Readable{});
    void* witness = dlopen(orders.witness.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (witness == nullptr) throw DeviceError(loader_error());
    call<void>(witness, "gmd_witness_on_question", &note_question);
    recording = true;
  } else if (emulated_driver != nullptr && orders.backend == Backend::rocm) {
    call<void>(emulated_driver, "gmd_emulator_on_question", &note_question);
    recording = exposable = true;
  }
}

bool records_questions() { return recording; }
bool can_expose() { return exposable; }

void* allocate_exposed(Device& device, std::size_t bytes) {
  call<void>(emulated_driver, "gmd_emulator_expose", true);
  void* address = device.allocate(Allocation::device, bytes);
  call<void>(emulated_driver, "gmd_emulator_expose", false);
  return address;
}

Observations take_observations() {
  Observations seen;
  if (emulated_driver != nullptr)
    call<void>(emulated_driver, "gmd_emulator_take_activity", &seen.activity);
  const std::scoped_lock lock(questions().mutex);
  seen.questions = std::exchange(questions().addresses, {});
  return seen;
}

}  // namespace gmd::probe
