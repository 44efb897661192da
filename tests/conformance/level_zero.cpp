// Compiles only if probes/vendor/level_zero.h agrees with the oneAPI headers.
#include "vendor/level_zero.h"

#include <level_zero/ze_api.h>

#include "same.h"

using namespace gmd::level_zero;

SAME(kSuccess, ZE_RESULT_SUCCESS);
SAME(kUninitialized, ZE_RESULT_ERROR_UNINITIALIZED);
SAME(kInitGpuOnly, ZE_INIT_FLAG_GPU_ONLY);
SAME(QueueDescription{}.mode, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
SAME_PLACE(QueueDescription, mode, ze_command_queue_desc_t, mode);
SAME(kIntegrated, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED);
SAME_PLACE(DeviceProperties, flags, ze_device_properties_t, flags);
SAME_PLACE(DeviceProperties, uuid, ze_device_properties_t, uuid);
SAME_PLACE(DeviceProperties, name, ze_device_properties_t, name);

#define SAME_STRUCTURE(Ours, Theirs, tag) \
  SAME(sizeof(Ours), sizeof(Theirs));     \
  SAME(Ours{}.type, ZE_STRUCTURE_TYPE_##tag)

SAME_STRUCTURE(DeviceProperties, ze_device_properties_t, DEVICE_PROPERTIES);
SAME_STRUCTURE(ContextDescription, ze_context_desc_t, CONTEXT_DESC);
SAME_STRUCTURE(QueueDescription, ze_command_queue_desc_t, COMMAND_QUEUE_DESC);
SAME_STRUCTURE(DeviceMemoryDescription, ze_device_mem_alloc_desc_t, DEVICE_MEM_ALLOC_DESC);
SAME_STRUCTURE(HostMemoryDescription, ze_host_mem_alloc_desc_t, HOST_MEM_ALLOC_DESC);
