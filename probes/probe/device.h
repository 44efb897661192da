// The few things that the operations need from a GPU, whoever makes it.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "protocol/orders.h"

namespace gmd::probe {

/// `exposed` is emulated device memory that the CPU can reach.
enum class Allocation : std::uint8_t { host, device, managed, pinned, pool, vmm, exposed };

struct DeviceError : std::runtime_error {
  explicit DeviceError(const std::string& text, DeviceStatus meaning = DeviceStatus::failed)
      : std::runtime_error(text), status(meaning) {}

  /// "cuInit returned 100 (CUDA_ERROR_NO_DEVICE)". The name of the code may be null.
  DeviceError(const char* function, int code, const char* code_name, DeviceStatus meaning)
      : DeviceError(std::string(function) + " returned " + std::to_string(code) +
                        (code_name != nullptr ? std::string(" (") + code_name + ")" : ""),
                    meaning) {}

  DeviceStatus status;  ///< what it means while the device starts
};

struct DeviceState : DeviceReport {
  std::string uuid;
  std::string address;       ///< on the PCI bus
  std::string out_of_reach;  ///< the addresses of devices without peer access, parted by commas
};

struct IpcHandle {
  std::array<char, 64> bytes{};
};

using Uuid = std::array<unsigned char, 16>;

/// In hexadecimal, grouped as the vendors' tools print it.
inline std::string uuid_text(const Uuid& uuid) {
  std::string text;
  for (const unsigned byte : uuid) {
    if (text.size() == 8 || text.size() == 13 || text.size() == 18 || text.size() == 23)
      text += '-';
    for (const unsigned digit : {byte >> 4U, byte & 15U}) text += "0123456789abcdef"[digit];
  }
  return text;
}

/// The position of a rank's device. Ranks of one node spread over its discrete GPUs, and take
/// integrated ones only where there is no other, as on an MI300A or a laptop.
inline int choose_device(unsigned local_rank, int count, const auto& is_integrated) {
  std::vector<int> discrete;
  for (int device = 0; device < count; ++device) {
    if (!is_integrated(device)) discrete.push_back(device);
  }
  return discrete.empty() ? static_cast<int>(local_rank) % count
                          : discrete[local_rank % discrete.size()];
}

/// Every call finishes its work before it returns, and throws DeviceError if it cannot.
class Device {
 public:
  virtual ~Device() = default;

  /// Chooses the rank's device, and makes it current.
  virtual void start(unsigned local_rank, DeviceState& state) = 0;
  virtual void* allocate(Allocation allocation, std::size_t bytes) = 0;
  virtual void release(Allocation allocation, void* address) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  // These throw nothing. Where there is no IPC, `open` gives null.
  virtual IpcHandle share(void* /*address*/) { return {}; }
  virtual void* open(const IpcHandle& /*handle*/) { return nullptr; }
  virtual void close(void* /*address*/) {}
};

std::unique_ptr<Device> make_cuda_device(std::string file);

/// Uses the first of these files that loads. `integrated` are PCI addresses.
std::unique_ptr<Device> make_hip_device(const std::vector<std::string>& runtimes,
                                        const std::vector<std::string>& integrated);
std::unique_ptr<Device> make_level_zero_device();

/// Starts the device and reports how that went. Returns null if it cannot be used. Call it before
/// the MPI is loaded, so that the MPI finds this driver and this context.
std::unique_ptr<Device> open_device(const Orders& orders, char** argv);

}  // namespace gmd::probe
