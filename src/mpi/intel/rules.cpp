// Intel MPI. It opens the CUDA or Level Zero driver at run time, and has no AMD backend.
#include "mpi/mpich/rules.h"

namespace gmd::mpi::intel {
namespace {

constexpr std::array kPipelines{"I_MPI_OFFLOAD_COLL_PIPELINE", "I_MPI_OFFLOAD_PIPELINE"};

/// With a word such as `off`, no job starts.
void check_pipeline_values(Prediction& prediction, const Facts& facts) {
  for (const char* name : kPipelines) {
    const Setting* setting = find_setting(facts.settings, name);
    if (setting != nullptr && !to_number(setting->value))
      prediction.put_in_doubt(invalid_setting(*setting, "a number", "0"));
  }
}

/// After a large broadcast, these versions take a pipelined reduction's count for its bytes.
void check_reduction_pipeline(Prediction& prediction, const Facts& facts) {
  const Version version = Version::parse(facts.mpi.value().version);
  if (version < Version{2021, 14} || version >= Version{2021, 17}) return;
  for (const char* name : kPipelines) {
    const Setting* pipeline = find_setting(facts.settings, name);
    if (pipeline != nullptr && to_number(pipeline->value) == 0) return;
  }
  for (Path* path : prediction.paths()) path->reductions = Answer::no;
  prediction.add_cause({.id = FindingId::intel_allreduce_wrong_data,
                        .summary = "This version's MPI_Allreduce can return wrong sums for large "
                                   "CUDA buffers, without an error",
                        .evidence = {{facts.mpi->title()}},
                        .fix = fix_by_setting("Switch its pipeline off.", kPipelines[0], "0",
                                              find_setting(facts.settings, kPipelines[0]))});
}

Prediction predict_intel(const Facts& facts, Backend backend) {
  const bool built = has(facts.mpi.value().gpu_code, backend);
  Prediction prediction = judge_build_and_switch(
      facts, backend, built, {{"I_MPI_OFFLOAD"}, false, FindingId::intel_offload_not_enabled});
  const Setting* mode = find_setting(facts.settings, "I_MPI_OFFLOAD_MODE");
  if (built && mode != nullptr && !has(Words{"auto", std::string(name_of(backend))}, mode->value)) {
    prediction.enabled = {Answer::no, evidence_of(*mode)};
    prediction.add_cause(
        {.id = FindingId::intel_offload_not_enabled,
         .summary =
             fmt::format("I_MPI_OFFLOAD_MODE selects another backend than {}", title_of(backend)),
         .evidence = {evidence_of(*mode)},
         .fix =
             fix_by_setting("Select this one.", mode->name, std::string(name_of(backend)), mode)});
  }
  use_own_transports(prediction, "shm", "ofi");
  const Setting* fabrics = find_setting(facts.settings, "I_MPI_FABRICS");
  if (fabrics != nullptr && fabrics->value.starts_with("ofi"))
    prediction.within = prediction.between;
  if (built) check_pipeline_values(prediction, facts);
  if (built && backend == Backend::cuda) check_reduction_pipeline(prediction, facts);
  return prediction;
}

}  // namespace

std::vector<Product> products() {
  Product product = mpich::derivative("Intel MPI", predict_intel);
  product.names.settings = {"I_MPI_OFFLOAD_MODE", "I_MPI_FABRICS", kPipelines[0], kPipelines[1]};
  product.switches = {{"I_MPI_OFFLOAD", true}};
  return {product};
}

}  // namespace gmd::mpi::intel
