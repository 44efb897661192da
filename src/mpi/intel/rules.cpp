// Intel MPI. It opens the CUDA or Level Zero driver at run time, and has no AMD backend.
#include "mpi/mpich/rules.h"

namespace gmd::mpi::intel {
namespace {

constexpr const char* kTileReduction = "I_MPI_OFFLOAD_ALLREDUCE_KERNEL_MDFI_AWARE";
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

/// With an even number of ranks from four, MPI_Allreduce reads a map of the node's GPUs without a
/// look whether there is one. Only Hydra makes it, and was not seen to on an emulated device.
void check_gpu_map(Prediction& prediction, const Facts& facts) {
  constexpr int kFewestRanks = 4;
  const Setting* algorithm = find_setting(facts.settings, kTileReduction);
  if (Version::parse(facts.mpi.value().version) < Version{2021, 14} ||
      (algorithm != nullptr && algorithm->value == "0"))
    return;
  const bool is_certain = type_of(facts.launcher.kind).scheduler != Scheduler::none;
  const Finding finding{
      .id = FindingId::intel_allreduce_needs_gpu_map,
      .summary = formatted("MPI_Allreduce {} on device buffers with four or more ranks",
                           is_certain ? "crashes" : "can crash"),
      .evidence = {{is_certain
                        ? "only Intel's own mpiexec gives ranks the map of GPUs that it needs"
                        : "it needs a map of GPUs, which mpiexec does not always give"}},
      .fix = fix_by_setting("Switch off that algorithm, which is for Intel's GPUs.", kTileReduction,
                            "0", algorithm)};
  if (!is_certain && job_ranks(facts).value_or(kFewestRanks) < kFewestRanks) {
    if (core_support(prediction) == Answer::yes) prediction.notes.push_back(finding);
    return;
  }
  for (Path* path : prediction.paths()) {
    if (path->reductions != Answer::no) path->fails_from = {.ranks = kFewestRanks};
    path->reductions = std::min(path->reductions, is_certain ? Answer::no : Answer::unknown);
  }
  prediction.add_cause(finding);
}

/// It is closed, so only the versions that were measured are known.
void judge_other_operations(Path& path, Backend backend, const Version& version) {
  using enum Operation;
  const bool is_measured =
      backend == Backend::cuda && version >= Version{2021, 14} && version < Version{2021, 18};
  for (const Family family : {Family::local_copies, Family::deferred_reductions,
                              Family::local_reductions, Family::one_sided, Family::accumulates})
    path.set(family, is_measured ? Answer::yes : Answer::unknown);
  // Its faults in reductions are MPI_Allreduce's alone.
  if (is_measured)
    path.set({reduce, scan, exscan, reduce_scatter, reduce_scatter_block}, Answer::yes);
  // The v collectives copy as if there were no gaps between the blocks, and MPI_Neighbor_allgather
  // copies back only the first neighbour's.
  path.set({ssend, issend, mrecv, imrecv, allgatherv, gatherv, scatterv, iallgatherv, igatherv,
            iscatterv, neighbor_allgather, strided, subarray, indexed, file_write},
           is_measured ? Answer::no : Answer::unknown);
  path.fail_if_spaced = {allgatherv, gatherv, scatterv, iallgatherv, igatherv, iscatterv};
  if (!path.shared_memory) path.set({mrecv, imrecv}, Answer::unknown);  // they pass over tcp
}

void predict_routes(Prediction& prediction, const Facts& facts, const Setting* fabrics) {
  Path& within = prediction.within;
  within.route = Route::ipc;
  check_ipc_switch(within, find_anywhere(facts, {"I_MPI_OFFLOAD_IPC"}));
  check_ipc_threshold(within, find_anywhere(facts, {"I_MPI_OFFLOAD_IPC_THRESHOLD"}), "0");
  if (!mpich::is_true(find_anywhere(facts, {"I_MPI_OFFLOAD_RDMA"})))
    prediction.between.stage("I_MPI_OFFLOAD_RDMA is off");
  if (!within.shared_memory) {
    within.take_detour({*fabrics, "leaves out shared memory, which has the IPC", "shm:ofi",
                        prediction.between.route == Route::staged});
  }
}

Tweaks tweaks(const Facts& facts, Backend /*backend*/, const Prediction& /*prediction*/) {
  Tweaks all{tweak("IPC from 64 KiB", "I_MPI_OFFLOAD_IPC_THRESHOLD", "65536"),
             tweak("no IPC", "I_MPI_OFFLOAD_IPC", "0"), tweak("no pipeline", kPipelines[1], "0")};
  if (!facts.node.cards.empty())
    all.push_back(network_tweak("GPUDirect RDMA", "I_MPI_OFFLOAD_RDMA", "1"));
  return all;
}

Prediction predict_intel(const Facts& facts, Backend backend) {
  const bool built = has(facts.mpi.value().gpu_code, backend);
  Prediction prediction = judge_build_and_switch(
      facts, backend, built, {{"I_MPI_OFFLOAD"}, false, FindingId::intel_offload_not_enabled});
  const Setting* mode = find_setting(facts.settings, "I_MPI_OFFLOAD_MODE");
  if (built && mode != nullptr && !has(Words{"auto", std::string(name_of(backend))}, mode->value)) {
    prediction.enabled = {Answer::no, evidence_of(*mode)};
    prediction.add_cause({.id = FindingId::intel_offload_not_enabled,
                          .summary = formatted("I_MPI_OFFLOAD_MODE selects another backend than {}",
                                               title_of(backend)),
                          .evidence = {evidence_of(*mode)},
                          .fix = fix_by_setting("Select this one.", mode->name,
                                                std::string(name_of(backend)), mode)});
  }
  use_own_transports(prediction, "shm", "ofi");
  const Setting* fabrics = find_setting(facts.settings, "I_MPI_FABRICS");
  if (fabrics != nullptr && fabrics->value.starts_with("ofi"))
    prediction.within = prediction.between;
  predict_routes(prediction, facts, fabrics);
  if (built) check_pipeline_values(prediction, facts);
  for (Path* path : prediction.paths()) {
    path->starts_libfabric = fabrics == nullptr || fabrics->value != "shm";
    path->starts_ucx =
        path->starts_libfabric && !facts.node.cards.empty();  // through the mlx provider
    if (core_support(prediction) == Answer::yes)
      judge_other_operations(*path, backend, Version::parse(facts.mpi->version));
  }
  if (built && backend == Backend::cuda) {
    check_reduction_pipeline(prediction, facts);
    check_gpu_map(prediction, facts);
  }
  return prediction;
}

}  // namespace

std::vector<Product> products() {
  Product product = mpich::derivative("Intel MPI", predict_intel);
  product.names.settings = {"I_MPI_OFFLOAD_MODE", "I_MPI_FABRICS", kPipelines[0], kPipelines[1],
                            kTileReduction};
  product.parameters.push_back({{"I_MPI_"}});
  product.switches = {{"I_MPI_OFFLOAD", true}};
  product.tweaks = tweaks;
  return {product};
}

}  // namespace gmd::mpi::intel
