// Every finding; a vendor's own are in the registry. IDs are permanent: users gate on them. Each
// has a page in share/help.
#pragma once

#include "model/named_enum.h"
#include "model/text.h"
#include "registry.h"

namespace gmd {

GMD_ENUM(FindingId,
         GMD_VENDORS(GMD_OTHER_COLUMNS)
         // The build
         mpi_not_found,
         mpi_wrapper_not_resolved, mpi_built_without_gpu, gpu_library_hard_linked,
         stale_components_in_prefix,
         // Switches and other settings
         setting_invalid, setting_misspelled, setting_ignored, setting_effect_unknown,
         // Transports
         non_gpu_transport_selected, no_usable_transport, ucx_built_without_gpu,
         ucx_gpu_module_not_loadable, ucx_gpu_module_excluded, ucx_tls_excludes_gpu,
         ucx_devices_exclude_gpu, ucx_would_fail_on_infiniband, ucx_shadowed, ucx_version_known_bad,
         ucx_gdrcopy_module_missing, ucx_memtype_cache_miss, gdrcopy_driver_missing_or_mismatched,
         libfabric_without_gpu,
         // Loading
         library_not_loadable, symbol_unresolved, file_not_readable, gpu_runtime_missing,
         component_load_noise, component_load_error_hidden, mpi_library_shadowed,
         two_mpis_in_process, profiler_abi_mismatch,
         // The program
         program_uses_other_mpi, bundled_mpi_used_instead, async_pool_memory_no_ipc,
         missing_stream_sync, stale_ipc_handle_link_order,
         // What the program did under `run`
         buffer_overrun, buffer_freed_in_flight, host_code_touched_device_memory, no_device_buffers,
         no_cuda_context_in_mpi_thread, not_gpu_related, program_not_watched,
         // The node
         libcuda_not_found, stub_library_loaded, driver_older_than_toolkit, gpu_not_usable,
         gpus_hidden, gpu_exclusive_mode, gpu_isolation_blocks_ipc, wsl_no_cuda_ipc,
         peer_memory_missing, bar1_too_small, pcie_acs_blocks_rdma, memlock_limited,
         // Several nodes, and where ranks ran
         node_at_fault, nodes_differ, fewer_nodes_than_asked, setting_not_forwarded,
         probe_not_visible, container_mpi_not_tested, pmi_plugin_mismatch, ranks_share_gpu,
         rank_far_from_gpu, gpu_far_from_card, mig_no_ipc,
         // Speed
         staged_through_host, gpudirect_not_used, no_faster_than_staging,
         gpu_support_slows_host_messages,
         // Launching
         launcher_not_found, launcher_mismatch, launch_failed, world_too_small,
         host_transfer_failed, finalize_failed, emulator_limit, process_limit_too_low,
         // What transfers showed
         device_transfer_failed, intermittent_failure, device_memory_host_readable,
         nonblocking_reduction_unsupported, one_sided_or_io_unsupported, managed_memory_unsupported,
         device_selected_after_mpi_init, operation_unsupported, detection_false_positive,
         detection_false_negative, prediction_contradicted)

/// As users write it: "mpi-not-found".
inline std::string id_text(FindingId id) { return replace_all(std::string(name_of(id)), "_", "-"); }

}  // namespace gmd
