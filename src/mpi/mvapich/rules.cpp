// MVAPICH from 3.0, which has MPICH's ch4 device, and MVAPICH2, whose own query ignores the switch.
#include "mpi/mpich/rules.h"

namespace gmd::mpi::mvapich {
namespace {

constexpr mpich::Dialect kDialect{"MVP_", FindingId::mvapich_cuda_not_enabled};

Prediction predict_mvapich(const Facts& facts, Backend backend) {
  // Its ch3 device has GPU code of its own, with another switch, for which there are no rules.
  if (facts.mpi.value().device.starts_with("ch3") && has(facts.mpi->gpu_code, backend)) return {};
  Prediction prediction = mpich::predict_ch4(facts, backend, kDialect);
  const Version version = Version::parse(facts.mpi.value().version);
  if (backend != Backend::cuda || core_support(prediction) != Answer::yes || version.major != 4 ||
      version.minor != 1)
    return prediction;
  // Within a node, a small access maps the peer's window for the CPU, which only Level Zero can do.
  for (Path* path : prediction.paths()) {
    path->set(Family::one_sided, answer_of(!path->shared_memory));
    path->set({Operation::put_to_host, Operation::get_from_host}, Answer::yes);
    if (path->shared_memory) path->set(Family::accumulates, Answer::no);
  }
  return prediction;
}

Prediction predict_mvapich2(const Facts& facts, Backend backend) {
  const Switch gpu_switch{{backend == Backend::rocm ? "MV2_USE_ROCM" : "MV2_USE_CUDA"},
                          false,
                          FindingId::mvapich_cuda_not_enabled};
  Prediction prediction =
      judge_build_and_switch(facts, backend, has(facts.mpi.value().gpu_code, backend), gpu_switch);
  use_own_transports(prediction, "shared memory", "mrail");
  if (backend != Backend::cuda) return prediction;
  prediction.within.route = Route::ipc;
  check_ipc_switch(prediction.within, find_anywhere(facts, {"MV2_CUDA_IPC"}));
  return prediction;
}

/// Its configure takes up no toolkit by itself, and the job may not have set the switch.
std::optional<PastedOutput> read_pasted_mvapich2(std::string_view text) {
  auto output =
      mpich::read_pasted_version(text, {.vendor = Vendor::mvapich, .product = "MVAPICH2"});
  if (!output) return output;
  PartialFacts& build = output->readings.front();
  build.confidence = Confidence::likely;
  build.summary = "This MVAPICH2 was configured without GPU support";
  output->readings.push_back(
      {build.facts,
       Confidence::possible,
       {FindingId::mvapich_cuda_not_enabled},
       build.shown_by,
       "This MVAPICH2 has GPU support, which is off unless the job switches it on"});
  if (output->readings.back().facts.mpi->gpu_code.empty()) output->readings.pop_back();
  return output;
}

}  // namespace

std::vector<Product> products() {
  Product current = mpich::derivative("MVAPICH", predict_mvapich);
  current.names.settings = mpich::control_variables(kDialect);
  current.names.local_rank_variables = {"MV2_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_RANK"};
  current.names.read_pasted = [](std::string_view text) {
    return mpich::read_pasted_version(text, {.vendor = Vendor::mvapich, .product = "MVAPICH"});
  };
  current.parameters.front().prefixes.back() = kDialect.prefix;
  current.switches = {{"MVP_ENABLE_GPU"}};
  current.tweaks = [](const Facts& facts, Backend, const Prediction& prediction) {
    return mpich::ch4_tweaks(facts, prediction, kDialect);
  };
  current.rebuild.package = "mvapich";
  current.read_info = [](std::string_view text) {
    return mpich::read_version_output(text, "MVAPICH");
  };

  Product old = mpich::derivative("MVAPICH2", predict_mvapich2);
  old.names.not_misspellings = {"MV2_USE_RoCE"};
  old.names.read_pasted = read_pasted_mvapich2;
  old.parameters.push_back({{"MV2_"}});
  old.switches = {{"MV2_USE_CUDA", true, Backend::cuda}, {"MV2_USE_ROCM", true, Backend::rocm}};
  old.tweaks = [](const Facts&, Backend, const Prediction&) {
    return Tweaks{tweak("no IPC", "MV2_CUDA_IPC", "0")};
  };
  old.rebuild.package = "mvapich2";
  old.rebuild.gpu_options = [](const Mpi& mpi, Backend backend, const std::string& toolkit) {
    Words options = mpich::derivative("", nullptr).rebuild.gpu_options(mpi, backend, toolkit);
    options.pop_back();  // it has a device of its own
    if (backend == Backend::cuda) options.insert(options.begin(), "--enable-cuda");
    return options;
  };
  old.read_info = [](std::string_view text) {
    return mpich::read_version_output(text, "MVAPICH2");
  };
  return {current, old};
}

}  // namespace gmd::mpi::mvapich
