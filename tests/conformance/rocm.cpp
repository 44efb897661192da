// Compiles only if probes/vendor/hip.h and hsa.h agree with AMD's headers.
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>

#include "same.h"
#include "vendor/hip.h"
#include "vendor/hsa.h"

namespace gmd::hip {

SAME(kSuccess, hipSuccess);
SAME(kInvalidValue, hipErrorInvalidValue);
SAME(kOutOfMemory, hipErrorOutOfMemory);
SAME(kInvalidDevicePointer, hipErrorInvalidDevicePointer);
SAME(kInsufficientDriver, hipErrorInsufficientDriver);
SAME(kNoDevice, hipErrorNoDevice);
SAME(kInvalidDevice, hipErrorInvalidDevice);
SAME(kInvalidHandle, hipErrorInvalidHandle);
SAME(kNotFound, hipErrorNotFound);
SAME(kHostMemoryAlreadyRegistered, hipErrorHostMemoryAlreadyRegistered);
SAME(kHostMemoryNotRegistered, hipErrorHostMemoryNotRegistered);
SAME(kNotSupported, hipErrorNotSupported);
SAME(device_attribute::kComputeMode, hipDeviceAttributeComputeMode);
SAME(device_attribute::kIntegrated, hipDeviceAttributeIntegrated);
SAME(device_attribute::kMemoryBusWidth, hipDeviceAttributeMemoryBusWidth);
SAME(device_attribute::kMemoryClockRate, hipDeviceAttributeMemoryClockRate);
SAME(device_attribute::kIsLargeBar, hipDeviceAttributeIsLargeBar);
SAME(kNotReady, hipErrorNotReady);
SAME(kStreamNonBlocking, hipStreamNonBlocking);
SAME(kEventInterprocess, hipEventInterprocess);
SAME(kMemcpyDefault, hipMemcpyDefault);
SAME(kMemAttachGlobal, hipMemAttachGlobal);
SAME(memory_type_host(HIP_VERSION_MAJOR), hipMemoryTypeHost);
SAME(memory_type_device(HIP_VERSION_MAJOR), hipMemoryTypeDevice);
SAME(pointer_attribute::kMemoryType, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(pointer_attribute::kSyncMemops, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS);
SAME(pointer_attribute::kBufferId, HIP_POINTER_ATTRIBUTE_BUFFER_ID);
SAME_PLACE(PointerAttributes, device, hipPointerAttribute_t, device);
SAME_PLACE(PointerAttributes, device_pointer, hipPointerAttribute_t, devicePointer);
SAME_PLACE(PointerAttributes, host_pointer, hipPointerAttribute_t, hostPointer);
SAME_PLACE(PointerAttributes, is_managed, hipPointerAttribute_t, isManaged);
SAME(sizeof(PointerAttributes), sizeof(hipPointerAttribute_t));
SAME(sizeof(IpcHandle), sizeof(hipIpcMemHandle_t));
SAME(sizeof(IpcHandle), sizeof(hipIpcEventHandle_t));
SAME(0, offsetof(hipDeviceProp_t, name));
#if HIP_VERSION_MAJOR < 6
SAME(kDevicePropertiesSize5, sizeof(hipDeviceProp_t));
#else
SAME(kDevicePropertiesSize6, sizeof(hipDeviceProp_t));
SAME(kMemoryTypeUnregistered, hipMemoryTypeUnregistered);
SAME(kMemoryTypeManaged, hipMemoryTypeManaged);
#endif

}  // namespace gmd::hip

namespace gmd::hsa {

SAME(kSuccess, HSA_STATUS_SUCCESS);
SAME(kInvalidArgument, HSA_STATUS_ERROR_INVALID_ARGUMENT);
SAME(kInvalidAllocation, HSA_STATUS_ERROR_INVALID_ALLOCATION);
SAME(kInvalidAgent, HSA_STATUS_ERROR_INVALID_AGENT);
SAME(kOutOfResources, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
SAME(kNotInitialized, HSA_STATUS_ERROR_NOT_INITIALIZED);
SAME(kDeviceTypeCpu, HSA_DEVICE_TYPE_CPU);
SAME(kDeviceTypeGpu, HSA_DEVICE_TYPE_GPU);
SAME(agent_info::kName, HSA_AGENT_INFO_NAME);
SAME(agent_info::kDevice, HSA_AGENT_INFO_DEVICE);
SAME(agent_info::kPciAddress, HSA_AMD_AGENT_INFO_BDFID);
SAME(agent_info::kProductName, HSA_AMD_AGENT_INFO_PRODUCT_NAME);
SAME(agent_info::kPciDomain, HSA_AMD_AGENT_INFO_DOMAIN);
SAME(pool_info::kSegment, HSA_AMD_MEMORY_POOL_INFO_SEGMENT);
SAME(pool_info::kGlobalFlags, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
SAME(pool_info::kSize, HSA_AMD_MEMORY_POOL_INFO_SIZE);
SAME(pool_info::kAllocationAllowed, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED);
SAME(pool_info::kSegmentGlobal, HSA_AMD_SEGMENT_GLOBAL);
SAME(pool_info::kFineGrained, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED);
SAME(pool_info::kCoarseGrained, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
SAME(pointer_type::kUnknown, HSA_EXT_POINTER_TYPE_UNKNOWN);
SAME(pointer_type::kAllocated, HSA_EXT_POINTER_TYPE_HSA);
SAME(pointer_type::kLocked, HSA_EXT_POINTER_TYPE_LOCKED);
SAME(pointer_type::kIpc, HSA_EXT_POINTER_TYPE_IPC);
SAME_PLACE(PointerInfo, type, hsa_amd_pointer_info_t, type);
SAME_PLACE(PointerInfo, agent_base, hsa_amd_pointer_info_t, agentBaseAddress);
SAME_PLACE(PointerInfo, host_base, hsa_amd_pointer_info_t, hostBaseAddress);
SAME_PLACE(PointerInfo, bytes, hsa_amd_pointer_info_t, sizeInBytes);
SAME_PLACE(PointerInfo, owner, hsa_amd_pointer_info_t, agentOwner);
SAME_PLACE(PointerInfo, global_flags, hsa_amd_pointer_info_t, global_flags);
SAME(sizeof(IpcHandle), sizeof(hsa_amd_ipc_memory_t));
SAME(sizeof(Handle), sizeof(hsa_agent_t));
SAME(sizeof(Handle), sizeof(hsa_signal_t));
SAME(sizeof(Handle), sizeof(hsa_amd_memory_pool_t));

}  // namespace gmd::hsa
