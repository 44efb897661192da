#include "probe/observation.h"

#include <unistd.h>

#include <mutex>
#include <utility>

#include "common/observer.h"
#include "probe/library.h"
#include "probe/records.h"

namespace gmd::probe {
namespace {

void* emulated_driver = nullptr;
bool recording = false;
bool exposable = false;
bool observing = false;

struct Notes {
  std::mutex mutex;
  Observations seen;
};

Notes& notes() {
  static auto* const instance = new Notes;  // never destroyed: libraries ask in their exit code
  return *instance;
}

void note_question(const void* address) {
  const std::scoped_lock lock(notes().mutex);
  auto& addresses = notes().seen.questions;
  if (addresses.empty() || addresses.back() != address) addresses.push_back(address);
}

void note_copies(const Copies& copies) {
  const std::scoped_lock lock(notes().mutex);
  notes().seen.activity.copies += copies;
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

}  // namespace

bool connect_emulator(const std::string& driver_file) {
  void* driver =
      driver_file.empty() ? nullptr : dlopen(driver_file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr || dlsym(driver, "gmd_emulator_on_gap") == nullptr) return false;
  emulated_driver = driver;
  call<void>(driver, "gmd_emulator_on_gap", &report_gap);
  return true;
}

void start_observing(Device& device, const Orders& orders) {
  if (orders.may_allocate_early && cpu_can_read(device)) {
    emit(record::Readable{});
    recording = true;
  } else if (emulated_driver != nullptr && orders.backend == Backend::rocm) {
    call<void>(emulated_driver, "gmd_emulator_on_question", &note_question);
    recording = exposable = true;
  }
  observing = emulated_driver == nullptr || (recording && !exposable);
  observe_new_libraries();
}

void observe_new_libraries() {
  // The emulator counts copies by itself.
  if (observing)
    observe_gpu_libraries({[] { return emulated_driver == nullptr; }, note_copies,
                           recording ? note_question : nullptr});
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
  emulator::Activity emulated;
  if (emulated_driver != nullptr)
    call<void>(emulated_driver, "gmd_emulator_take_activity", &emulated);
  const std::scoped_lock lock(notes().mutex);
  if (emulated_driver != nullptr) notes().seen.activity = emulated;
  return std::exchange(notes().seen, {});
}

}  // namespace gmd::probe
