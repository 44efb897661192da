// An MPI that no vendor recognises. Most such are made from MPICH.
#include "mpi/mpich/rules.h"

namespace gmd::mpi::unknown {

std::vector<Product> products() {
  return {mpich::derivative("MPI", [](const Facts& facts, Backend backend) {
    Prediction prediction;
    if (has(facts.mpi.value().gpu_code, backend)) prediction.built.answer = Answer::yes;
    prediction.add_cause(
        {.id = FindingId::mpi_not_recognised,
         .summary = "This MPI is none that the tool has rules for, so its files predict nothing",
         .evidence = {evidence_of(facts.libraries, at(facts.libraries, facts.mpi->library))},
         .fix = {"Test it with transfers: --depth live --launcher \"LAUNCHER -n 2\"."}});
    return prediction;
  })};
}

}  // namespace gmd::mpi::unknown
