// A device through HIP. It uses only what major versions 5, 6 and 7 have in common.
#include "probe/device.h"
#include "probe/library.h"
#include "vendor/hip.h"

namespace gmd::probe {
namespace {

DeviceStatus status_of(hip::Error code) {
  if (code == hip::kNoDevice || code == hip::kInvalidDevice) return DeviceStatus::no_device;
  return code == hip::kInsufficientDriver ? DeviceStatus::old_driver : DeviceStatus::failed;
}

class HipDevice final : public Device {
 public:
  HipDevice(std::vector<std::string> files, std::vector<std::string> integrated)
      : files_(std::move(files)), integrated_(std::move(integrated)) {}

  void start(unsigned local_rank, DeviceState& state) override {
    load();
    state.driver_file = file_defining(runtime_, "hipGetDeviceCount");
    check("hipGetDeviceCount", &state.count);
    if (state.count <= 0) throw DeviceError("HIP counts no device", DeviceStatus::no_device);
    check("hipRuntimeGetVersion", &state.driver_version);
    const int device =
        choose_device(local_rank, state.count, [this](int one) { return is_integrated(one); });
    check("hipSetDevice", device);
    std::array<char, 256> name{};
    check("hipDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    state.name = name.data();
    Uuid uuid{};
    if (call_if_exported(runtime_, "hipDeviceGetUuid", &uuid, device)) state.uuid = uuid_text(uuid);
    state.address = address_of(device);
    for (int peer = 0; peer < state.count; ++peer) {
      int can = 1;
      if (peer != device) call_if_exported(runtime_, "hipDeviceCanAccessPeer", &can, device, peer);
      if (can == 0) state.out_of_reach += address_of(peer) + ',';
    }
  }

  void* allocate(Allocation allocation, std::size_t bytes) override {
    if (allocation == Allocation::vmm) throw Unavailable("it is tried only for CUDA");
    void* address = nullptr;
    if (allocation == Allocation::device) check("hipMalloc", &address, bytes);
    if (allocation == Allocation::managed)
      check("hipMallocManaged", &address, bytes, hip::kMemAttachGlobal);
    if (allocation == Allocation::pinned) check("hipHostMalloc", &address, bytes, 0U);
    if (allocation == Allocation::pool) check("hipMallocAsync", &address, bytes, nullptr);
    return address;
  }

  void release(Allocation allocation, void* address) override {
    check(allocation == Allocation::pinned ? "hipHostFree" : "hipFree", address);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    static const auto start_copy =
        find_function<int, void*, const void*, std::size_t, int>(runtime_, "hipMemcpy");
    static const auto wait = find_function<int>(runtime_, "hipDeviceSynchronize");
    check_result("hipMemcpy", start_copy(to, from, bytes, hip::kMemcpyDefault));
    check_result("hipDeviceSynchronize", wait());
  }

  IpcHandle share(void* address) override {
    IpcHandle handle;
    call_if_exported(runtime_, "hipIpcGetMemHandle", &handle, address);
    return handle;
  }

  void* open(const IpcHandle& handle) override {
    void* address = nullptr;
    // Its one flag, for lazy peer access, is 0 in early releases and 1 in later ones.
    for (const unsigned flag : {1U, 0U}) {
      if (call_if_exported(runtime_, "hipIpcOpenMemHandle", &address, handle, flag)) break;
    }
    return address;
  }

  void close(void* address) override {
    call_if_exported(runtime_, "hipIpcCloseMemHandle", address);
  }

 private:
  std::string address_of(int device) {
    std::array<char, 33> address{};
    call_if_exported(runtime_, "hipDeviceGetPCIBusId", address.data(), 32, device);
    return address.data();
  }

  /// Some releases of HIP call no device integrated, so what sysfs shows counts too.
  bool is_integrated(int device) {
    int flag = 0;
    call_if_exported(runtime_, "hipDeviceGetAttribute", &flag, hip::device_attribute::kIntegrated,
                     device);
    return flag != 0 || std::ranges::count(integrated_, address_of(device)) > 0;
  }

  void load() {
    std::string first_error;
    for (const std::string& file : files_) {
      runtime_ = dlopen(file.c_str(), RTLD_NOW);
      if (runtime_ != nullptr) return;
      if (first_error.empty()) first_error = loader_error();
    }
    throw DeviceError(first_error, DeviceStatus::no_driver);
  }

  template <class... Values>
  void check(const char* name, Values... values) {
    check_result(name, call(scope_for(runtime_, name), name, values...));
  }

  void check_result(const char* name, hip::Error error) {
    if (error == hip::kSuccess) return;
    throw DeviceError(name, error, call<const char*>(runtime_, "hipGetErrorName", error),
                      status_of(error));
  }

  std::vector<std::string> files_;
  std::vector<std::string> integrated_;
  void* runtime_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> make_hip_device(const std::vector<std::string>& runtimes,
                                        const std::vector<std::string>& integrated) {
  return std::make_unique<HipDevice>(runtimes, integrated);
}

}  // namespace gmd::probe
