// A rank's number on its node. Before MPI_Init, only the launcher can tell.
#pragma once

#include <cstdlib>

namespace gmd::inline system {

/// 0 under a launcher that does not say.
inline unsigned local_rank() {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
        "MVP_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "PMI_LOCAL_RANK", "FLUX_TASK_LOCAL_ID",
        "JSM_NAMESPACE_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name))
      return static_cast<unsigned>(std::strtoul(value, nullptr, 10));
  }
  return 0;
}

}  // namespace gmd::inline system
