// Compiles only if probes/vendor/cuda.h agrees with NVIDIA's headers.
#include "vendor/cuda.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvml.h>

#include "same.h"

using namespace gmd::cuda;

SAME(kSuccess, CUDA_SUCCESS);
SAME(kSuccess, cudaSuccess);
SAME(kInvalidValue, CUDA_ERROR_INVALID_VALUE);
SAME(kInvalidValue, cudaErrorInvalidValue);
SAME(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(kOutOfMemory, cudaErrorMemoryAllocation);
SAME(kNotInitialized, CUDA_ERROR_NOT_INITIALIZED);
SAME(kNotInitialized, cudaErrorInitializationError);
SAME(kStubLibrary, CUDA_ERROR_STUB_LIBRARY);
SAME(kDeviceUnavailable, CUDA_ERROR_DEVICE_UNAVAILABLE);
SAME(kNoDevice, CUDA_ERROR_NO_DEVICE);
SAME(kNoDevice, cudaErrorNoDevice);
SAME(kInvalidDevice, CUDA_ERROR_INVALID_DEVICE);
SAME(kInvalidDevice, cudaErrorInvalidDevice);
SAME(kInvalidContext, CUDA_ERROR_INVALID_CONTEXT);
SAME(kInvalidContext, cudaErrorDeviceUninitialized);
SAME(kInvalidHandle, CUDA_ERROR_INVALID_HANDLE);
SAME(kInvalidHandle, cudaErrorInvalidResourceHandle);
SAME(kNotFound, CUDA_ERROR_NOT_FOUND);
SAME(kContextIsDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
SAME(kContextIsDestroyed, cudaErrorContextIsDestroyed);
SAME(kHostMemoryAlreadyRegistered, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
SAME(kHostMemoryAlreadyRegistered, cudaErrorHostMemoryAlreadyRegistered);
SAME(kHostMemoryNotRegistered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
SAME(kHostMemoryNotRegistered, cudaErrorHostMemoryNotRegistered);
SAME(kNotPermitted, CUDA_ERROR_NOT_PERMITTED);
SAME(kNotSupported, CUDA_ERROR_NOT_SUPPORTED);
SAME(kNotSupported, cudaErrorNotSupported);
SAME(kSystemDriverMismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
SAME(kCompatNotSupportedOnDevice, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);

SAME(device_attribute::kMaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(device_attribute::kWarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
SAME(device_attribute::kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(device_attribute::kIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
SAME(device_attribute::kMemoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
SAME(kMemAccessReadWrite, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
SAME(device_attribute::kCanMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
SAME(device_attribute::kComputeMode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
SAME(device_attribute::kPciBusId, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
SAME(device_attribute::kAsyncEngineCount, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
SAME(device_attribute::kUnifiedAddressing, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
SAME(device_attribute::kComputeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(device_attribute::kManagedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
SAME(device_attribute::kConcurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
SAME(device_attribute::kHostRegisterSupported, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED);

SAME(pointer_attribute::kContext, CU_POINTER_ATTRIBUTE_CONTEXT);
SAME(pointer_attribute::kMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(pointer_attribute::kDevicePointer, CU_POINTER_ATTRIBUTE_DEVICE_POINTER);
SAME(pointer_attribute::kHostPointer, CU_POINTER_ATTRIBUTE_HOST_POINTER);
SAME(pointer_attribute::kSyncMemops, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
SAME(pointer_attribute::kBufferId, CU_POINTER_ATTRIBUTE_BUFFER_ID);
SAME(pointer_attribute::kIsManaged, CU_POINTER_ATTRIBUTE_IS_MANAGED);
SAME(pointer_attribute::kDeviceOrdinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME(pointer_attribute::kIsLegacyIpcCapable, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE);
SAME(pointer_attribute::kRangeStart, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
SAME(pointer_attribute::kRangeSize, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
SAME(pointer_attribute::kMapped, CU_POINTER_ATTRIBUTE_MAPPED);
SAME(pointer_attribute::kAllowedHandleTypes, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES);
SAME(pointer_attribute::kIsGpuDirectRdmaCapable, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE);
SAME(pointer_attribute::kMempoolHandle, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE);

SAME(kMemoryTypeHost, CU_MEMORYTYPE_HOST);
SAME(kMemoryTypeHost, cudaMemoryTypeHost);
SAME(kMemoryTypeDevice, CU_MEMORYTYPE_DEVICE);
SAME(kMemoryTypeDevice, cudaMemoryTypeDevice);
SAME(kRuntimeMemoryTypeManaged, cudaMemoryTypeManaged);
SAME(kComputeModeDefault, CU_COMPUTEMODE_DEFAULT);
SAME(kDeviceInvalid, CU_DEVICE_INVALID);
SAME(kIpcLazyPeerAccess, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
SAME(kMemAttachGlobal, CU_MEM_ATTACH_GLOBAL);
SAME(kMemHandleTypeFabric, CU_MEM_HANDLE_TYPE_FABRIC);
SAME(kRangePreferredLocation, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION);
SAME(kNotReady, CUDA_ERROR_NOT_READY);
SAME(kNotReady, cudaErrorNotReady);
SAME(kContextSyncMemops, CU_CTX_SYNC_MEMOPS);
SAME(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
SAME(kEventInterprocess, CU_EVENT_INTERPROCESS);
SAME_TEXT(CU_STREAM_PER_THREAD, "((CUstream)0x2)");
SAME(kStreamPerThread, 2);

SAME(sizeof(Address), sizeof(CUdeviceptr));
SAME(sizeof(IpcHandle), sizeof(CUipcMemHandle));
SAME(sizeof(IpcHandle), sizeof(CUipcEventHandle));
SAME_PLACE(AllocationProperties, requested_handle_types, CUmemAllocationProp, requestedHandleTypes);
SAME_PLACE(AllocationProperties, location, CUmemAllocationProp, location);
SAME_PLACE(AccessDescription, flags, CUmemAccessDesc, flags);
SAME(sizeof(AllocationProperties), sizeof(CUmemAllocationProp));
SAME(sizeof(AccessDescription), sizeof(CUmemAccessDesc));
SAME(kMemHandleTypeFile, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
SAME(kAllocationPinned, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME(kLocationDevice, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(device_attribute::kVirtualMemorySupported,
     CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
SAME_PLACE(RuntimePointerAttributes, device, cudaPointerAttributes, device);
SAME_PLACE(RuntimePointerAttributes, device_pointer, cudaPointerAttributes, devicePointer);
SAME_PLACE(RuntimePointerAttributes, host_pointer, cudaPointerAttributes, hostPointer);
SAME_PLACE(RuntimeDeviceProperties, total_memory, cudaDeviceProp, totalGlobalMem);
SAME_PLACE(RuntimeDeviceProperties, major, cudaDeviceProp, major);
SAME(runtime_device_properties_size(CUDART_VERSION / 1000), sizeof(cudaDeviceProp));

SAME(nvml::kSuccess, NVML_SUCCESS);
SAME(nvml::kUninitialized, NVML_ERROR_UNINITIALIZED);
SAME(nvml::kInvalidArgument, NVML_ERROR_INVALID_ARGUMENT);
SAME(nvml::kNotSupported, NVML_ERROR_NOT_SUPPORTED);
SAME(sizeof(nvml::FieldValue), sizeof(nvmlFieldValue_t));
SAME_PLACE(nvml::FieldValue, result, nvmlFieldValue_t, nvmlReturn);
SAME(sizeof(nvml::FabricInfo), sizeof(nvmlGpuFabricInfo_t));
SAME_PLACE(nvml::FabricInfo, state, nvmlGpuFabricInfo_t, state);
SAME(offsetof(nvml::VersionedFabricInfo, info.state), offsetof(nvmlGpuFabricInfoV_t, state));
