// A device through the CUDA driver API, which needs no toolkit.
#include "probe/device.h"
#include "probe/library.h"
#include "vendor/cuda.h"

namespace gmd::probe {
namespace {

DeviceStatus status_of(cuda::Result code) {
  switch (code) {
    case cuda::kStubLibrary: return DeviceStatus::stub_driver;
    case cuda::kNoDevice: return DeviceStatus::no_device;
    case cuda::kDeviceUnavailable: return DeviceStatus::busy;
    case cuda::kSystemDriverMismatch:
    case cuda::kCompatNotSupportedOnDevice: return DeviceStatus::driver_mismatch;
    default: return DeviceStatus::failed;
  }
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(std::string file) : file_(std::move(file)) {}

  void start(unsigned local_rank, DeviceState& state) override {
    driver_ = dlopen(file_.c_str(), RTLD_NOW);
    if (driver_ == nullptr) throw DeviceError(loader_error(), DeviceStatus::no_driver);
    state.driver_file = file_defining(driver_, "cuInit");
    check("cuInit", 0U);
    check("cuDriverGetVersion", &state.driver_version);
    check("cuDeviceGetCount", &state.count);
    if (state.count <= 0) throw DeviceError("the driver counts no device", DeviceStatus::no_device);
    int device = 0;
    check("cuDeviceGet", &device, choose_device(local_rank, state.count, [&](int position) {
            int integrated = 0;
            check("cuDeviceGet", &device, position);
            check("cuDeviceGetAttribute", &integrated, cuda::device_attribute::kIntegrated, device);
            return integrated != 0;
          }));
    std::array<char, 256> name{};
    check("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    state.name = name.data();
    // These only describe the device, so a driver that lacks them is still used.
    Uuid uuid{};
    if (call_if_exported(driver_, "cuDeviceGetUuid_v2", &uuid, device))
      state.uuid = uuid_text(uuid);
    state.address = address_of(device);
    for (int peer = 0; peer < state.count; ++peer) {
      int can = 1;
      if (peer != device) call_if_exported(driver_, "cuDeviceCanAccessPeer", &can, device, peer);
      if (can == 0) state.out_of_reach += address_of(peer) + ',';
    }
    int mode = 0;
    check("cuDeviceGetAttribute", &mode, cuda::device_attribute::kComputeMode, device);
    state.exclusive = exclusive_ = mode != cuda::kComputeModeDefault;
    check("cuDevicePrimaryCtxRetain", &context_, device);
    device_ = device;
    enter_context();
  }

  void* allocate(Allocation allocation, std::size_t bytes) override {
    enter_context();
    void* address = allocation == Allocation::vmm ? map_blocks(bytes) : nullptr;
    if (allocation == Allocation::device) check("cuMemAlloc_v2", &address, bytes);
    if (allocation == Allocation::managed)
      check("cuMemAllocManaged", &address, bytes, cuda::kMemAttachGlobal);
    if (allocation == Allocation::pinned) check("cuMemAllocHost_v2", &address, bytes);
    if (allocation == Allocation::pool) check("cuMemAllocAsync", &address, bytes, nullptr);
    return address;
  }

  void release(Allocation allocation, void* address) override {
    enter_context();
    if (allocation == Allocation::vmm) {
      const std::size_t bytes = mapped_bytes_.extract(address).mapped();
      check("cuMemUnmap", address, bytes);
      return check("cuMemAddressFree", address, bytes);
    }
    check(allocation == Allocation::pinned ? "cuMemFreeHost" : "cuMemFree_v2", address);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    static const auto start_copy =
        find_function<int, void*, const void*, std::size_t>(driver_, "cuMemcpy");
    static const auto wait = find_function<int>(driver_, "cuCtxSynchronize");
    enter_context();
    check_result("cuMemcpy", start_copy(to, from, bytes));
    check_result("cuCtxSynchronize",
                 wait());  // a copy from pageable memory may return before it lands
  }

  IpcHandle share(void* address) override {
    IpcHandle handle;
    enter_context();
    call_if_exported(driver_, "cuIpcGetMemHandle", &handle, address);
    return handle;
  }

  void* open(const IpcHandle& handle) override {
    void* address = nullptr;
    call_if_exported(driver_, "cuIpcOpenMemHandle_v2", &address, handle, cuda::kIpcLazyPeerAccess);
    return address;
  }

  void close(void* address) override { call_if_exported(driver_, "cuIpcCloseMemHandle", address); }

 private:
  std::string address_of(int device) {
    std::array<char, 33> address{};
    call_if_exported(driver_, "cuDeviceGetPCIBusId", address.data(), 32, device);
    return address.data();
  }

  /// Small blocks side by side, so that a message spans several, as a tensor of PyTorch's can.
  void* map_blocks(std::size_t bytes) {
    constexpr std::size_t kZero = 0;
    int supported = 0;
    check("cuDeviceGetAttribute", &supported, cuda::device_attribute::kVirtualMemorySupported,
          device_);
    if (supported == 0) throw Unavailable("this device has no virtual memory management");
    const cuda::AllocationProperties properties{.requested_handle_types = cuda::kMemHandleTypeFile,
                                                .location = {.id = device_}};
    const cuda::AccessDescription access{properties.location};
    std::size_t block = 0;
    check("cuMemGetAllocationGranularity", &block, &properties, 0);
    bytes = (bytes + block - 1) / block * block;
    char* address = nullptr;
    check("cuMemAddressReserve", &address, bytes, kZero, kZero, kZero);
    for (std::size_t offset = 0; offset < bytes; offset += block) {
      std::uint64_t handle = 0;
      check("cuMemCreate", &handle, block, &properties, kZero);
      check("cuMemMap", address + offset, block, kZero, handle, kZero);
      check("cuMemRelease", handle);  // the mapping keeps it
    }
    check("cuMemSetAccess", address, bytes, &access, std::size_t{1});
    mapped_bytes_[address] = bytes;
    return address;
  }

  /// An MPI can leave the thread without a context. CUDA's runtime then sets it again, as here.
  void enter_context() {
    static const auto set_current = find_function<int, void*>(driver_, "cuCtxSetCurrent");
    check_result("cuCtxSetCurrent", set_current(context_));
  }

  template <class... Values>
  void check(const char* name, Values... values) {
    check_result(name, call(scope_for(driver_, name), name, values...));
  }

  void check_result(const char* name, cuda::Result result) {
    if (result == cuda::kSuccess) return;
    const char* text = nullptr;
    call_if_exported(driver_, "cuGetErrorName", result, &text);
    // Older drivers report a device that another process holds exclusively as invalid.
    const bool taken = exclusive_ && result == cuda::kInvalidDevice;
    throw DeviceError(name, result, text, taken ? DeviceStatus::busy : status_of(result));
  }

  std::string file_;
  void* driver_ = nullptr;
  void* context_ = nullptr;
  int device_ = 0;
  bool exclusive_ = false;
  std::map<void*, std::size_t> mapped_bytes_;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device(std::string file) {
  return std::make_unique<CudaDevice>(std::move(file));
}

}  // namespace gmd::probe
