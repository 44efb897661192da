// The rules for pasted output. It shows no files and few settings, so they go less far than
// `diagnose`.
#include "model/info_output.h"
#include "triage/known_stack.h"

namespace gmd::inline triage {
namespace {

bool has_any(const Words& names, const Words& wanted) {
  return std::find_first_of(names.begin(), names.end(), wanted.begin(), wanted.end()) !=
         names.end();
}

/// True if any GPU backend was asked for; false if CUDA was declined and no other asked for.
std::optional<bool> gpu_choice(const std::string& configure) {
  for (const char* package : {"cuda", "rocm", "hip", "ze"}) {
    if (configure_choice(configure, package) == true) return true;
  }
  return configure_choice(configure, "cuda");
}

class PastedRules {
 public:
  PastedRules(KnownStack& stack, const Catalogue& catalogue, const Sightings& sightings)
      : stack_(stack),
        catalogue_(catalogue),
        sightings_(sightings),
        info_(parse_info_outputs(sightings.info_output)) {}

  void judge() {
    judge_openmpi();
    judge_mpich();
    judge_ucx();
  }

 private:
  void add(FindingId id, Confidence confidence, const std::string& summary,
           std::initializer_list<Landmark> shown_by) {
    const KnownCause& known = catalogue_.causes.at(id_text(id));
    Cause cause{
        .id = id_text(id), .confidence = confidence, .summary = summary, .fix = {known.fix}};
    for (const Landmark landmark : shown_by) {
      if (sightings_.saw(landmark)) cause.lines.push_back(sightings_.line_of(landmark));
    }
    stack_.faults.push_back({cause, confidence > Confidence::possible, true});
  }

  void name(const std::string& product, const std::string& version) {
    // The rest of the line is the log's, and could be anything.
    const std::string number =
        version.substr(0, std::min<std::size_t>(version.find_first_not_of("0123456789."), 20));
    add_once(stack_.products, std::string(trim(product + ' ' + number)));
  }

  [[nodiscard]] bool ucx_has_gpu_transport() const {
    return has_any(info_.ucx.transports, {"cuda_copy", "rocm_copy", "rocm_cpy", "ze_copy"});
  }

  void judge_openmpi() {
    const InfoReport& ompi = info_.openmpi;
    if (ompi.version.empty() && ompi.components.empty() && !ompi.built_with_cuda &&
        !ompi.cuda_support)
      return;
    name("Open MPI", ompi.version);
    if (!stack_.vendor && Version::parse(ompi.version).major < 10) stack_.vendor = Vendor::openmpi;
    // Every build has these two, so with them the list was not cut down by grep.
    const bool whole_list = has(ompi.components, "btl/self") && has(ompi.components, "coll/basic");
    const int major = Version::parse(ompi.version).major;
    // From 6.0 smcuda serves every backend. "MPI extensions: cuda" is printed by all builds.
    const bool cuda =
        ompi.built_with_cuda.value_or(has_any(ompi.components, {"accelerator/cuda", "coll/cuda"}) ||
                                      (major < 6 && has(ompi.components, "btl/smcuda")));
    const bool other_gpu = has_any(ompi.components, {"accelerator/rocm", "accelerator/ze"});
    if (cuda || other_gpu) stack_.ruled_out.push_back(FindingId::mpi_built_without_gpu);
    if (cuda) {
      stack_.ruled_out.push_back(FindingId::ompi5_cuda_libdir_missing);
      return judge_cuda_build(whole_list && major >= 5 && !other_gpu);
    }
    if (!other_gpu && (ompi.built_with_cuda || whole_list)) judge_plain_build(whole_list, major);
  }

  void judge_cuda_build(bool must_list_accelerator) {
    const InfoReport& ompi = info_.openmpi;
    if (ompi.cuda_support == true)
      stack_.ruled_out.push_back(FindingId::ompi_cuda_disabled_by_default);
    if (ompi.cuda_support == false) {
      add(FindingId::ompi_cuda_disabled_by_default, Confidence::certain,
          "CUDA support is built in but switched off",
          {Landmark::ompi_switch, Landmark::ompi_built_flag});
    }
    if (must_list_accelerator && !has(ompi.components, "accelerator/cuda")) {
      add(FindingId::libcuda_not_found, Confidence::possible,
          "This CUDA build lists no cuda accelerator, as happens on a node without the driver",
          {Landmark::info_version, Landmark::ompi_built_flag});
    }
  }

  void judge_plain_build(bool whole_list, int major) {
    const InfoReport& ompi = info_.openmpi;
    const auto shown_by = {Landmark::ompi_built_flag, Landmark::ompi_configure,
                           Landmark::info_version};
    const bool asked_for_cuda = configure_choice(ompi.configure, "cuda") == true;
    const bool asked_for_gpu = gpu_choice(ompi.configure) == true;
    // A plug-in that cannot load on that node is missing from the list, and only CUDA has a flag.
    const bool may_be_hidden =
        major >= 5 && asked_for_gpu && (!asked_for_cuda || (major >= 6 && !ompi.built_with_cuda));
    if (may_be_hidden) {
      return add(FindingId::mpi_built_without_gpu, Confidence::possible,
                 "No GPU accelerator is listed: it was not built, or cannot load on that node",
                 shown_by);
    }
    if (asked_for_cuda && major >= 5) {
      add(FindingId::ompi5_cuda_libdir_missing,
          ompi.built_with_cuda ? Confidence::certain : Confidence::likely,
          "This Open MPI was configured --with-cuda, but was built without it", shown_by);
    } else if (ucx_has_gpu_transport() && (!whole_list || has(ompi.components, "pml/ucx"))) {
      return add(FindingId::ompi_core_not_gpu_aware, Confidence::likely,
                 "UCX has GPU transports, but Open MPI's own copies have no GPU support", shown_by);
    }
    if (ompi.cuda_support == true) {
      add(FindingId::ompi_cuda_forced_without_support, Confidence::certain,
          "CUDA support is switched on in a build that has none", {Landmark::ompi_switch});
    }
    add(FindingId::mpi_built_without_gpu,
        ompi.built_with_cuda && !asked_for_cuda ? Confidence::certain : Confidence::likely,
        "This Open MPI was built without CUDA support", shown_by);
  }

  void judge_mpich() {
    const InfoReport& mpich = info_.mpich;
    const std::string& product = info_.mpich_product;
    if (product.empty()) return;
    name(product, mpich.version);
    if (!stack_.vendor && product != "MPICH") stack_.vendor = Vendor::mvapich;
    const auto choice = gpu_choice(mpich.configure);
    const bool too_old = !mpich.version.empty() && Version::parse(mpich.version) < Version{3, 4, 0};
    if (product == "MPICH" && (too_old || mpich.device.starts_with("ch3"))) {
      add(FindingId::mpi_built_without_gpu, Confidence::certain,
          "MPICH has GPU support only from 3.4, and only in its ch4 device",
          {Landmark::mpich_device, Landmark::info_version});
    } else if (choice == true) {
      stack_.ruled_out.push_back(FindingId::mpi_built_without_gpu);
      if (product != "MVAPICH2") return;
      add(FindingId::mvapich_cuda_not_enabled, Confidence::possible,
          "This MVAPICH2 has GPU support, which is off unless the job switches it on",
          {Landmark::mpich_configure});
    } else if (!mpich.configure.empty()) {
      // Apart from MVAPICH2's, configure takes up any GPU runtime that it finds.
      const bool declined = choice == false || product == "MVAPICH2";
      add(FindingId::mpi_built_without_gpu, declined ? Confidence::likely : Confidence::possible,
          "This " + product +
              (declined ? " was configured without GPU support"
                        : " was not configured for GPUs, but may have found one's "
                          "toolkit by itself"),
          {Landmark::mpich_configure});
    }
  }

  void judge_ucx() {
    const UcxInfo& ucx = info_.ucx;
    const bool whole_list = has(ucx.transports, "self");
    if (ucx.configure.empty() && !whole_list && !ucx_has_gpu_transport()) return;
    name("UCX", ucx.version);
    const auto shown_by = {Landmark::ucx_configure, Landmark::ucx_transport};
    const auto choice = gpu_choice(ucx.configure);
    if (ucx.version.starts_with("1.9.") && !info_.mpich_product.empty()) {
      add(FindingId::ucx_version_known_bad, Confidence::possible,
          "MPICH can fail in MPI_Init on UCX 1.9", {Landmark::info_version});
    }
    if (choice == true || ucx_has_gpu_transport())
      stack_.ruled_out.push_back(FindingId::ucx_built_without_gpu);
    if (ucx_has_gpu_transport())
      return stack_.ruled_out.push_back(FindingId::ucx_gpu_module_not_loadable);
    if (whole_list && (choice == true || ucx.configure.empty())) {
      add(FindingId::ucx_gpu_module_not_loadable,
          choice == true ? Confidence::likely : Confidence::possible,
          "UCX lists no GPU transport: its module does not load, or that node has no GPU",
          shown_by);
    }
    if (choice == true) return;
    // Its configure too takes up a toolkit that it finds, so only the transports prove it.
    const bool declined = !ucx.configure.empty();
    add(FindingId::ucx_built_without_gpu,
        declined && whole_list ? Confidence::certain
        : declined             ? Confidence::likely
                               : Confidence::possible,
        declined ? "This UCX was not configured for GPUs"
                 : "UCX lists no GPU transport, and may have been built without any",
        shown_by);
  }

  KnownStack& stack_;
  const Catalogue& catalogue_;
  const Sightings& sightings_;
  InfoOutputs info_;
};

}  // namespace

void add_pasted_output(KnownStack& stack, const Catalogue& catalogue, const Sightings& sightings) {
  PastedRules(stack, catalogue, sightings).judge();
}

}  // namespace gmd::inline triage
