#include "emulator/core/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "emulator/core/control.h"
#include "emulator/core/streams.h"

namespace gmd::emulator {
namespace {

constexpr std::uint32_t kHandleMagic = 0x31'64'6d'67;
constexpr std::size_t kAlignment = std::size_t{2} << 20;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr unsigned kMemfdCloseOnExec = 1;  // old C libraries lack the name

enum class Mode : std::uint8_t { decoy, faulting, visible };

struct Allocation {
  Region region;
  char* data = nullptr;  ///< where the bytes really are
  SharedHandle handle;   ///< device and imported memory only
  int references = 1;
  bool is_decoy = false;
  std::uint64_t kernel_writes = 0;
};

struct State {
  // Recursive, because MPI libraries hook munmap and call back into the driver from the hook.
  std::recursive_mutex mutex;
  std::map<std::uintptr_t, Allocation> allocations;
  std::uintptr_t arena = 0;
  std::size_t arena_bytes = kDeviceBytes;
  std::uint64_t next_id = 1;
  Mode mode = Mode::decoy;
  bool exposing = false;
  bool residency_tells = false;
  QuestionHandler on_question = nullptr;
  Activity activity;

  [[nodiscard]] bool in_arena(std::uintptr_t address) const {
    return arena != 0 && address >= arena && address - arena < arena_bytes;
  }
};

State& state() {
  static auto* const instance =
      new State;  // never destroyed: libraries call in from their exit code
  return *instance;
}

char* as_pointer(std::uintptr_t address) { return reinterpret_cast<char*>(address); }

std::uintptr_t align(std::uintptr_t value) { return (value + kAlignment - 1) & ~(kAlignment - 1); }

Allocation* containing(std::uintptr_t address) {
  auto next = state().allocations.upper_bound(address);
  if (next == state().allocations.begin()) return nullptr;
  Allocation& allocation = std::prev(next)->second;
  return address - allocation.region.base < allocation.region.size ? &allocation : nullptr;
}

/// First fit, so a freed address comes back, as it does on a GPU. Returns 0 when the arena is full.
std::uintptr_t free_address(std::size_t size) {
  std::uintptr_t candidate = state().arena;
  for (const auto& [base, allocation] : state().allocations) {
    if (!state().in_arena(base)) continue;
    if (base - candidate >= size) break;
    candidate = align(base + allocation.region.size);
  }
  return size <= state().arena + state().arena_bytes - candidate ? candidate : 0;
}

Allocation& record(std::uintptr_t base, std::size_t size, Kind kind, void* context, char* data) {
  return state().allocations[base] = {{base, size, kind, state().next_id++, context}, data, {}, 1};
}

Allocation* map_device_memory(int descriptor, std::size_t size, Kind kind, void* context) {
  const std::uintptr_t base = free_address(size);
  if (base == 0) return nullptr;
  void* data = mmap(nullptr, size, kReadWrite, MAP_SHARED, descriptor, 0);
  if (data == MAP_FAILED) return nullptr;
  void* front = as_pointer(base);
  const Mode mode = state().exposing ? Mode::visible : state().mode;
  if (mode == Mode::decoy) front = mmap(front, size, kReadWrite, kAnonymous | MAP_FIXED, -1, 0);
  if (mode == Mode::visible) {
    front = mmap(front, size, kReadWrite, MAP_SHARED | MAP_FIXED, descriptor, 0);
  }
  if (front == MAP_FAILED) {
    munmap(data, size);
    return nullptr;
  }
  Allocation& allocation = record(base, size, kind, context, static_cast<char*>(data));
  allocation.is_decoy = mode == Mode::decoy;
  return &allocation;
}

Allocation* allocate_device(std::size_t size, void* context) {
  const auto descriptor =
      static_cast<int>(syscall(SYS_memfd_create, "emulated-gpu", kMemfdCloseOnExec));
  if (descriptor < 0) return nullptr;
  struct stat status{};
  const bool sized =
      ftruncate(descriptor, static_cast<off_t>(size)) == 0 && fstat(descriptor, &status) == 0;
  Allocation* allocation =
      sized ? map_device_memory(descriptor, size, Kind::device, context) : nullptr;
  if (allocation == nullptr) {
    close(descriptor);
    return nullptr;
  }
  allocation->handle = {kHandleMagic,  static_cast<std::uint32_t>(allocation->region.id),
                        status.st_ino, size,
                        getpid(),      descriptor};
  return allocation;
}

Allocation* allocate_host_readable(std::size_t size, Kind kind, void* context) {
  const std::uintptr_t base = free_address(size);
  if (base == 0 ||
      mmap(as_pointer(base), size, kReadWrite, kAnonymous | MAP_FIXED, -1, 0) == MAP_FAILED) {
    return nullptr;
  }
  madvise(as_pointer(base), size, MADV_HUGEPAGE);  // page faults are most of a transfer's cost
  return &record(base, size, kind, context, as_pointer(base));
}

bool has_resident_page(std::uintptr_t base, std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::vector<unsigned char> resident((size + page - 1) / page);
  return mincore(as_pointer(base), size, resident.data()) == 0 &&
         std::any_of(resident.begin(), resident.end(), [](auto flags) { return flags & 1U; });
}

/// A decoy has no resident page until the CPU, or the kernel on its behalf, touches it.
void note_host_access(const Allocation& allocation) {
  const Region& region = allocation.region;
  if (!allocation.is_decoy || !state().residency_tells ||
      !has_resident_page(region.base, region.size))
    return;
  state().activity.host_access = true;
  madvise(as_pointer(region.base), region.size, MADV_DONTNEED);
}

void unmap(std::uintptr_t base) {
  const Allocation allocation = state().allocations.extract(base).mapped();
  const Region& region = allocation.region;
  if (region.kind == Kind::registered) return;
  note_host_access(allocation);
  if (region.on_device()) munmap(allocation.data, region.size);
  if (region.kind == Kind::device) close(allocation.handle.descriptor);
  static_cast<void>(mmap(as_pointer(base), region.size, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0));
}

struct Extent {
  char* data = nullptr;
  bool on_device = false;
  bool imported = false;
};

std::optional<Extent> locate(std::uintptr_t address, std::size_t size) {
  if (address == 0) return std::nullopt;
  if (!state().in_arena(address)) return Extent{as_pointer(address)};
  const Allocation* allocation = containing(address);
  if (allocation == nullptr) return std::nullopt;
  const Region& region = allocation->region;
  const std::size_t offset = address - region.base;
  if (size > region.size - offset) return std::nullopt;
  return Extent{allocation->data + offset, region.on_device(), region.kind == Kind::imported};
}

}  // namespace

std::recursive_mutex& device_mutex() { return state().mutex; }

bool reserve_address_space() {
  const std::scoped_lock lock(state().mutex);
  if (state().arena != 0) return true;
  const char* setting = std::getenv("GPU_MPI_DOCTOR_EMULATOR_MEMORY");
  const std::string_view mode = setting != nullptr ? setting : "";
  if (mode == "faulting") state().mode = Mode::faulting;
  if (mode == "visible") state().mode = Mode::visible;
  // Login nodes limit the address space, and the MPI needs most of it.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    state().arena_bytes = std::min<std::size_t>(kDeviceBytes, align(limit.rlim_cur / 4));
  void* start = mmap(nullptr, state().arena_bytes + kAlignment, PROT_NONE, kAnonymous, -1, 0);
  if (start == MAP_FAILED) {
    gmd_emulator_gap("a device, within this limit on address space");
    return false;
  }
  state().arena = align(reinterpret_cast<std::uintptr_t>(start));
  // Sandboxes such as gVisor call every page resident. There, only wrong data shows a CPU copy.
  state().residency_tells = !has_resident_page(state().arena, 1);
  return true;
}

std::optional<Region> allocate(std::size_t size, Kind kind, void* context) {
  const std::scoped_lock lock(state().mutex);
  const Allocation* allocation = nullptr;
  if (size <= kDeviceBytes) {
    allocation = kind == Kind::device ? allocate_device(size, context)
                                      : allocate_host_readable(size, kind, context);
  }
  if (allocation != nullptr) return allocation->region;
  gmd_emulator_gap("an allocation that a GPU might have had room for");
  return std::nullopt;
}

bool register_host(std::uintptr_t base, std::size_t size, void* context) {
  const std::scoped_lock lock(state().mutex);
  const auto next = state().allocations.lower_bound(base);
  const bool reaches_next = next != state().allocations.end() && next->first - base < size;
  if (reaches_next || containing(base) != nullptr) return false;
  record(base, size, Kind::registered, context, as_pointer(base));
  return true;
}

bool release(std::uintptr_t base, Kind kind) {
  const std::scoped_lock lock(state().mutex);
  const auto found = state().allocations.find(base);
  if (found == state().allocations.end() || found->second.region.kind != kind) return false;
  finish_all_streams();
  if (--found->second.references == 0) unmap(base);
  return true;
}

void release_all(const void* context) {
  const std::scoped_lock lock(state().mutex);
  finish_all_streams();
  std::vector<std::uintptr_t> owned;
  for (const auto& [base, allocation] : state().allocations) {
    if (allocation.region.context == context) owned.push_back(base);
  }
  for (const std::uintptr_t base : owned) {
    if (state().allocations.contains(base)) unmap(base);
  }
}

std::optional<Region> find(std::uintptr_t address) {
  const std::scoped_lock lock(state().mutex);
  const Allocation* allocation = containing(address);
  return allocation != nullptr ? std::optional(allocation->region) : std::nullopt;
}

std::optional<Region> answer_question(std::uintptr_t address) {
  if (state().on_question != nullptr) state().on_question(as_pointer(address));
  return find(address);
}

bool set_syncs_copies(std::uintptr_t address, bool syncs) {
  const std::scoped_lock lock(state().mutex);
  Allocation* allocation = containing(address);
  if (allocation != nullptr) allocation->region.syncs_copies = syncs;
  return allocation != nullptr;
}

void note_kernel_write(std::uintptr_t address) {
  const std::scoped_lock lock(state().mutex);
  if (Allocation* allocation = containing(address)) ++allocation->kernel_writes;
}

bool is_reachable(std::uintptr_t address, std::size_t size) {
  const std::scoped_lock lock(state().mutex);
  return locate(address, size).has_value();
}

bool copy(std::uintptr_t to, std::uintptr_t from, std::size_t size) {
  if (size == 0) return true;
  const std::scoped_lock lock(state().mutex);
  const auto target = locate(to, size);
  const auto source = locate(from, size);
  if (!target || !source) return false;
  std::memmove(target->data, source->data, size);
  Copies& copies = state().activity.copies;
  if (target->imported || source->imported) {
    copies.ipc_bytes += size;
  } else if (target->on_device != source->on_device) {
    (target->on_device ? copies.to_device_bytes : copies.to_host_bytes) += size;
  }
  return true;
}

bool fill(std::uintptr_t to, unsigned char value, std::size_t size) {
  if (size == 0) return true;
  const std::scoped_lock lock(state().mutex);
  const auto target = containing(to) != nullptr ? locate(to, size) : std::nullopt;
  if (target) std::memset(target->data, value, size);
  return target.has_value();
}

std::optional<SharedHandle> share(std::uintptr_t address) {
  const std::scoped_lock lock(state().mutex);
  const Allocation* allocation = containing(address);
  if (allocation == nullptr || allocation->region.kind != Kind::device) return std::nullopt;
  return allocation->handle;
}

std::optional<Region> open_shared(const SharedHandle& handle, void* context) {
  if (handle.magic != kHandleMagic) return std::nullopt;
  const std::scoped_lock lock(state().mutex);
  ++state().activity.copies.handles_opened;
  for (auto& [base, open] : state().allocations) {
    if (open.handle.pid == handle.pid && open.handle.id == handle.id) {
      ++open.references;
      return open.region;
    }
  }
  const std::string descriptors = "/proc/" + std::to_string(handle.pid) + "/fd/";
  if (access(descriptors.c_str(), R_OK) != 0) {
    gmd_emulator_gap("IPC with a process that /proc does not show");
    return std::nullopt;
  }
  // The owner may have freed the memory and opened something else under the same number.
  const std::string path = descriptors + std::to_string(handle.descriptor);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != handle.inode) return std::nullopt;
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  Allocation* allocation = map_device_memory(descriptor, handle.size, Kind::imported, context);
  close(descriptor);
  if (allocation == nullptr) {
    gmd_emulator_gap("IPC, within this process's limits");
    return std::nullopt;
  }
  allocation->handle = handle;
  return allocation->region;
}

}  // namespace gmd::emulator

void gmd_emulator_take_activity(gmd::emulator::Activity* activity) {
  using gmd::emulator::state;
  const std::scoped_lock lock(state().mutex);
  // A copy, since hooks on madvise can change the table.
  for (const auto& [base, allocation] : std::map(state().allocations))
    gmd::emulator::note_host_access(allocation);
  *activity = std::exchange(state().activity, {});
}

std::uint64_t gmd_emulator_kernel_writes(std::uintptr_t address, std::size_t size) {
  const std::scoped_lock lock(gmd::emulator::state().mutex);
  const auto* allocation = gmd::emulator::containing(address);
  const bool is_whole = allocation != nullptr && allocation->region.base == address &&
                        allocation->region.size <= size;
  return is_whole ? allocation->kernel_writes : 0;
}

void gmd_emulator_expose(bool exposing) { gmd::emulator::state().exposing = exposing; }

void gmd_emulator_on_question(gmd::emulator::QuestionHandler handler) {
  gmd::emulator::state().on_question = handler;
}
