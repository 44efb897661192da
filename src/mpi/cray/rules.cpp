// Cray MPICH. The GPU code is in a separate library, GTL, which the program itself must link.
#include "transport/ucx/rules.h"

#include "mpi/mpich/rules.h"

namespace gmd::mpi::cray {
namespace {

int loaded_gtl(const Facts& facts, Backend backend) {
  for (int index = 0; const Library& library : facts.libraries) {
    if (library.role == Role::gtl && backend_of_library(library.name) == backend) return index;
    ++index;
  }
  return kNoLibrary;
}

Fix link_fix(const std::string& gtl) {
  const std::string_view name = file_name(gtl);
  return {.text =
              "Link with a craype-accel module loaded, or add the line below. For an interpreter, "
              "put that library in LD_PRELOAD.",
          .recipe = {formatted("cc ... -L{} -l{}", quote_shell(parent_of(gtl)),
                               name.substr(3, name.find(".so") - 3))}};
}

Prediction predict_cray(const Facts& facts, Backend backend) {
  const Words& installed = facts.mpi.value().gtl_libraries;
  const auto found = std::find_if(installed.begin(), installed.end(),
                                  [&](auto& path) { return backend_of_library(path) == backend; });
  const int loaded = loaded_gtl(facts, backend);
  const Library* in_process = loaded != kNoLibrary ? &at(facts.libraries, loaded) : nullptr;
  const std::string gtl = found != installed.end() ? *found
                          : in_process != nullptr
                              ? in_process->found() ? in_process->path : in_process->name
                              : "";
  const Switch gpu_switch{
      {"MPICH_GPU_SUPPORT_ENABLED"}, false, FindingId::cray_gpu_support_not_enabled};
  // Every release has GTL for these two. Where it is not found, the program still has to link it.
  const bool assumed = gtl.empty() && installed.empty() && backend != Backend::level_zero;
  Prediction prediction =
      judge_build_and_switch(facts, backend, !gtl.empty() || assumed, gpu_switch);
  if (!gtl.empty()) prediction.built.evidence = evidence_in(gtl, std::string(file_name(gtl)));
  if (assumed) prediction.built = {Answer::unknown, {"no GTL library was found"}};
  const bool over_ucx =
      facts.ucx || contains(at(facts.libraries, facts.mpi->library).path, "/ucx/");
  use_own_transports(prediction, "shared memory", over_ucx ? "ucx" : "ofi");
  for (Path* path : prediction.paths())
    (over_ucx ? path->starts_ucx : path->starts_libfabric) = true;
  prediction.within.route = Route::ipc;
  check_ipc_switch(prediction.within, find_anywhere(facts, {"MPICH_GPU_IPC_ENABLED"}));
  check_ipc_threshold(prediction.within, find_anywhere(facts, {"MPICH_GPU_IPC_THRESHOLD"}), "1024");
  if (facts.ucx && core_support(prediction) == Answer::yes)
    transport::ucx::UcxRules(facts, backend).judge(prediction.between, Scope::between_nodes);
  prediction.within.offer_slower_route(facts, "MPICH_GPU_IPC_ENABLED", "0");
  if (prediction.built.answer == Answer::no) return prediction;

  const Fix fix = link_fix(!gtl.empty() ? gtl
                                        : std::string("gtl/lib/libmpi_gtl_") +
                                              (backend == Backend::cuda ? "cuda.so" : "hsa.so"));
  // In some builds the MPI links GTL for every program.
  const bool comes_with_mpi = has(closure(facts.libraries, facts.mpi->library), loaded);
  if (!facts.program && !comes_with_mpi) {
    const Finding condition{
        .id = FindingId::cray_gtl_required,
        .summary = "This answer holds only for programs that are linked with GTL",
        .evidence = {prediction.built.evidence},
        .fix = fix,
        .depends_on_program = true};
    if (assumed) prediction.add_cause(condition);
    if (!assumed) prediction.notes.push_back(condition);
  } else if (loaded == kNoLibrary) {
    const EvidenceLine evidence = evidence_in(facts.program->path, "links no GTL library");
    for (Path* path : prediction.paths()) {
      path->set_all(Answer::no);
      path->link = {Answer::no, evidence};
      // With the switch on and no GTL, every MPI program aborts.
      for (Finding& cause : path->causes)
        cause.fix = {"Set MPICH_GPU_SUPPORT_ENABLED=1, but only once the program links GTL."};
      path->causes.insert(
          path->causes.begin(),
          {.id = FindingId::cray_gtl_not_linked,
           .summary = prediction.enabled.answer == Answer::yes
                          ? "GPU support is requested but the program does not link GTL, so "
                            "MPI_Init aborts"
                          : "The program does not link GTL, which holds Cray MPICH's GPU code",
           .evidence = {evidence},
           .fix = fix});
    }
  }
  if (auto failure = load_failure(facts.libraries, loaded)) {
    if (failure->id == FindingId::gpu_runtime_missing) {
      failure->id = FindingId::cray_gtl_runtime_mismatch;
      prediction.missing_runtime = failure->evidence.front();
      failure->fix = {
          "GTL is tied to one major version of the runtime. Load matching cray-mpich and toolkit "
          "modules."};
    }
    prediction.put_in_doubt(*failure);
  }
  return prediction;
}

}  // namespace

std::vector<Product> products() {
  Product product = mpich::derivative("Cray MPICH", predict_cray);
  product.names.settings = {"MPICH_GPU_IPC_ENABLED", "CRAY_ACCEL_TARGET"};
  product.names.libraries = {{"libmpi_gtl_cuda", Role::gtl, Backend::cuda},
                             {"libmpi_gtl_hsa", Role::gtl, Backend::rocm},
                             {"libmpi_gtl_ze", Role::gtl, Backend::level_zero}};
  product.switches = {{"MPICH_GPU_SUPPORT_ENABLED"}};
  product.own_launcher = LauncherKind::none;  // only a scheduler starts its jobs
  product.pmi = [](const Mpi&) -> std::string { return "cray_shasta"; };
  product.site_chooses_pmi = true;
  product.why_env_needs_program = "Its switch aborts programs that lack GTL";
  product.tweaks = [](const Facts&, Backend, const Prediction&) {
    return Tweaks{tweak("IPC for every size", "MPICH_GPU_IPC_THRESHOLD", "1"),
                  tweak("IPC from 64 KiB", "MPICH_GPU_IPC_THRESHOLD", "65536"),
                  tweak("no IPC", "MPICH_GPU_IPC_ENABLED", "0")};
  };
  return {product};
}

}  // namespace gmd::mpi::cray
