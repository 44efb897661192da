#include "mpi/mpich/collect.h"

namespace gmd::mpi::parastation {

Collector collector() {
  const auto collect = [](Collection& it) {
    mpich::collect(it);
    if (has(it.elf().imports(), "pscom_is_gpu_mem")) add_once(it.mpi.gpu_code, Backend::cuda);
  };
  return {.module_words = {"psmpi", "parastationmpi"},
          .identify = [](Collection& it) { return mpich::identify_by(it, "ParaStation MPI"); },
          .collect = collect};
}

}  // namespace gmd::mpi::parastation
