#include "mpi/mpich/collect.h"

namespace gmd::mpi::unknown {

Collector collector() {
  const auto identify = [](Collection& it) {
    mpich::read_build(it);
    return true;
  };
  return {.identify = identify, .collect = mpich::collect};
}

}  // namespace gmd::mpi::unknown
