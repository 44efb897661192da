#include "mpi/openmpi/collect.h"

namespace gmd::mpi::spectrum {

Collector collector() {
  const Collector parent = openmpi::collector();
  const auto identify = [](Collection& it) {
    if (!file_name(it.path()).starts_with("libmpi_ibm") &&
        (!it.elf().defines("ompi_mpi_comm_world") ||
         it.elf().constant_with("Spectrum MPI").empty()))
      return false;
    openmpi::identify_version(it);
    return true;
  };
  return {.library_stems = {"libmpi_ibm"},
          .module_words = {"smpi", "spectrummpi"},
          .identify = identify,
          .activation = parent.activation,
          .read_early_settings = parent.read_early_settings,
          .collect = parent.collect};
}

}  // namespace gmd::mpi::spectrum
