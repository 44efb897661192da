// MPICH, and the derivatives that share its ch4 device and control variables.
#include "transport/libfabric/rules.h"

#include "mpi/mpich/rules.h"
#include "transport/ucx/rules.h"

namespace gmd::mpi::mpich {
namespace {

using transport::libfabric::FabricRules;
using transport::ucx::UcxRules;

constexpr Dialect kOwnDialect{"MPIR_PARAM_", FindingId::mpich_gpu_disabled};

/// "ch4:ucx ofi" has two; the first is the default.
Words netmods_of(const Mpi& mpi) {
  return mpi.device.starts_with("ch4:") ? split(mpi.device.substr(4), " ,") : Words{};
}

/// A build with UCX as its only netmod has no shared memory of its own, unless it asked for it.
bool has_own_shared_memory(const Mpi& mpi) {
  constexpr std::string_view kOption = "--with-ch4-shmmods=";
  for (const std::string& word : split(mpi.configure, " '")) {
    if (word == "--without-ch4-shmmods" || word == "--enable-ch4-direct=netmod") return false;
    if (word.starts_with(kOption) && !word.ends_with("=auto"))
      return !word.ends_with("=none") && !word.ends_with("=no");
  }
  return netmods_of(mpi) != Words{"ucx"};
}

void route_through_ucx(Path& path, const UcxRules& ucx, Scope scope) {
  // Contiguous buffers go to UCX as they are, whatever MPICH knows about them.
  path.point_to_point = Answer::unknown;
  path.link = {};
  const bool aware = path.local_copies == Answer::yes;
  ucx.judge(path, scope);
  if (!aware) path.set({Operation::self_send}, Answer::no);  // that is a local copy
  if (aware) path.reductions = std::max(path.point_to_point, Answer::unknown);
}

/// It stages device buffers for libfabric, unless it is told to hand them over.
void route_through_ofi(Path& path, const Facts& facts, Backend backend, const Dialect& dialect,
                       Scope scope) {
  const Setting* hmem = find_last(facts.settings, spellings(dialect, {"CH4_OFI_ENABLE_HMEM"}));
  const bool is_old = facts.mpi.value().vendor == Vendor::mpich &&
                      Version::parse(facts.mpi->version) < Version{4, 2, 0};
  // -1 leaves it to a table of providers.
  const int wanted = hmem != nullptr ? to_number(hmem->value).value_or(0) : is_old ? -1 : 0;
  const FabricRules fabric(facts, backend);
  const std::string provider =
      fabric.choose(scope, wanted > 0, [](const std::string&) { return true; });
  const bool stages =
      wanted == 0 || (wanted < 0 && provider != "cxi" && (is_old || provider != "psm3"));
  if (stages) path.stage("the MPI stages for libfabric unless MPIR_CVAR_CH4_OFI_ENABLE_HMEM=1");
  if (stages || provider.empty()) return;
  path.transport = "ofi + " + provider;
  const Fix staging =
      fix_by_setting("Or let the MPI stage through the host.",
                     hmem != nullptr ? hmem->name : "MPIR_CVAR_CH4_OFI_ENABLE_HMEM", "0", hmem);
  fabric.judge(path, provider, staging);
  // From 4.3 it goes back to staging for a provider that offers no FI_HMEM. 4.2 was seen not to.
  if (wanted < 0 || fabric.offers_hmem(provider) != Answer::no ||
      facts.mpi->vendor != Vendor::mpich || Version::parse(facts.mpi->version) >= Version{4, 3, 0})
    return;
  path.point_to_point = is_old ? Answer::unknown : Answer::no;
  path.link = {path.point_to_point, evidence_of(*hmem)};
  path.causes.push_back(
      {.id = FindingId::libfabric_without_gpu,
       .summary = formatted("{} hands device pointers to libfabric's {} provider, which takes none",
                            hmem->name, provider),
       .evidence = {evidence_of(*hmem)},
       .fix = {"Let the MPI stage through the host.", staging.change}});
}

/// The hook with which these versions see frees locks its mutex twice.
void check_hip_free(Prediction& prediction, const Facts& facts, Backend backend) {
  const Mpi& mpi = facts.mpi.value();
  const Version version = Version::parse(mpi.version);
  if (backend != Backend::rocm || mpi.vendor != Vendor::mpich ||
      core_support(prediction) != Answer::yes || version < Version{4, 2, 0} ||
      version >= Version{4, 2, 3})
    return;
  prediction.put_in_doubt(
      {.id = FindingId::device_transfer_failed,
       .summary = "With MPICH 4.2.0 to 4.2.2, a program hangs at its second hipFree, unless it "
                  "links the HIP runtime ahead of the MPI",
       .evidence = {evidence_in(at(facts.libraries, mpi.library).path, mpi.title())},
       .fix = {"Use MPICH 4.2.3 or later."}});
}

void add_notes(Prediction& prediction, const Facts& facts, const Mpi& mpi, Backend backend) {
  if (core_support(prediction) != Answer::yes) return;
  const EvidenceLine library = evidence_in(at(facts.libraries, mpi.library).path, mpi.title());
  if (mpi.vendor == Vendor::mpich && Version::parse(mpi.version) < Version{4, 2, 0} &&
      facts.node.count_gpus(backend) == 0) {
    prediction.notes.push_back(
        {.id = FindingId::mpich_gpu_build_no_device,
         .summary = "This GPU build of MPICH can abort in MPI_Init on a node that has no GPU",
         .evidence = {library},
         .fix = {"Set MPIR_CVAR_ENABLE_GPU=0 for jobs on such nodes, or use MPICH 4.2 or later."}});
  }
  // MPICH learns of freed buffers by defining cudaFree itself, which works only if it comes first.
  if (mpi.vendor == Vendor::mpich && Version::parse(mpi.version) > Version{4, 3, 0}) return;
  const std::vector<int> order = facts.program ? closure(facts.libraries, 0) : std::vector<int>{};
  for (const int index : order) {
    const Library& earlier = at(facts.libraries, index);
    if (index == mpi.library || !has(order, mpi.library)) break;
    if (earlier.role != Role::gpu_runtime || backend_of_library(earlier.name) != backend) continue;
    prediction.notes.push_back(
        {.id = FindingId::stale_ipc_handle_link_order,
         .summary = "The GPU runtime is linked ahead of the MPI, which then misses frees and can "
                    "reuse stale IPC handles",
         .evidence = {evidence_in(facts.program->path, earlier.name + " comes before the MPI")},
         .fix = {"Put the MPI library first on the link line."}});
  }
}

/// Only the ch4 device moves GPU buffers.
Words gpu_options(const Mpi& mpi, Backend backend, const std::string& toolkit) {
  const Words netmods = netmods_of(mpi);
  return {formatted("--with-{}={}", backend == Backend::rocm ? "hip" : row_of(backend).short_name,
                    toolkit),
          "--with-device=ch4:" + (netmods.empty() ? "ofi" : join(netmods, ","))};
}

/// It speaks PMI-1 or -2 unless it was built for PMIx.
std::string pmi(const Mpi& mpi) {
  if (!mpi.pmi.empty() && mpi.pmi != kSitePmi) return mpi.pmi;
  return contains(mpi.configure, "--with-pmi=pmix") || contains(mpi.configure, "--with-pmilib=pmix")
             ? "pmix"
             : "pmi2";
}

/// An MPI that links the driver starts nowhere without it, so there is no job left to break.
bool crashes_without_gpu(const Facts& facts, const std::string& variable) {
  const auto absent = [](const Library& one) { return one.is_gpu() && !one.found(); };
  return variable.ends_with("_ENABLE_GPU") &&
         find_needed(facts.libraries, facts.mpi.value().library, absent) == nullptr;
}

}  // namespace

Words spellings(const Dialect& dialect, std::initializer_list<std::string_view> names) {
  Words all;
  for (const std::string_view name : names) {
    for (const char* prefix : {"MPICH_", dialect.prefix, "MPIR_CVAR_"}) {
      all.push_back(prefix + std::string(name));
    }
  }
  return all;
}

bool is_true(const Setting* setting) {
  return setting != nullptr &&
         has(Words{"1", "yes", "YES", "true", "TRUE", "on", "ON"}, setting->value);
}

Prediction predict_ch4(const Facts& facts, Backend backend, const Dialect& dialect) {
  const Mpi& mpi = facts.mpi.value();
  const bool built = has(mpi.gpu_code, backend) && !mpi.device.starts_with("ch3");
  Prediction prediction = judge_build_and_switch(
      facts, backend, built, {spellings(dialect, {"ENABLE_GPU"}), true, dialect.when_off});

  const Words netmods = netmods_of(mpi);
  const Setting* chosen = find_last(facts.settings, spellings(dialect, {"CH4_NETMOD"}));
  const bool is_chosen = chosen != nullptr && !chosen->value.empty() && !netmods.empty();
  const std::string netmod = is_chosen         ? lower(chosen->value)
                             : netmods.empty() ? mpi.device
                                               : netmods.front();
  use_own_transports(prediction, "shared memory", netmod.empty() ? "network" : netmod);

  const Setting* no_local = find_last(facts.settings, spellings(dialect, {"NO_LOCAL", "NOLOCAL"}));
  const bool all_remote = is_true(no_local) || !has_own_shared_memory(mpi);
  if (all_remote) prediction.within = prediction.between;
  if (!all_remote) predict_ipc(prediction.within, facts, dialect);
  // A job on one node starts the network too.
  for (Path* path : prediction.paths()) {
    path->starts_ucx = netmod == "ucx";
    path->starts_libfabric = netmod == "ofi";
    // Its datatype engine packs and reduces for all of them, on the device.
    if (core_support(prediction) != Answer::yes) continue;
    for (const Family family : {Family::local_copies, Family::datatypes, Family::files})
      path->set(family, Answer::yes);
    if (backend == Backend::cuda) {
      for (const Family family : {Family::deferred_reductions, Family::local_reductions})
        path->set(family, Answer::yes);
    }
    // Until 4.3, ROMIO hands the buffer to write() as it is.
    if (mpi.vendor == Vendor::mpich && Version::parse(mpi.version) < Version{4, 3, 0})
      path->set(Family::files, Answer::no);
  }
  if (netmod == "ofi" && core_support(prediction) == Answer::yes) {
    route_through_ofi(prediction.between, facts, backend, dialect, Scope::between_nodes);
    if (all_remote)
      route_through_ofi(prediction.within, facts, backend, dialect, Scope::within_node);
  }
  if (netmod == "ucx") {
    const UcxRules ucx(facts, backend);
    route_through_ucx(prediction.between, ucx, Scope::between_nodes);
    if (all_remote) route_through_ucx(prediction.within, ucx, Scope::within_node);
    // MPI_Init connects through UCX to the ranks of the same node too.
    if (!all_remote) ucx.check_reach(prediction.within, Scope::within_node);
    if (!all_remote && ucx.fails_to_start())
      prediction.within.put_in_doubt(ucx.excluded_copy_transport());
    append(prediction.notes, ucx.notes());
    if (facts.ucx && facts.ucx->version.starts_with("1.9.")) {
      prediction.notes.push_back(
          {.id = FindingId::ucx_version_known_bad,
           .summary =
               "MPICH can fail in MPI_Init on UCX 1.9, with \"Invalid parameter\" from init_worker",
           .evidence = {ucx.library_evidence()},
           .fix = {"Use UCX 1.10 or later."}});
    }
  }
  // Cliques make some ranks of a node talk as if they were on different ones.
  const Setting* cliques = find_last(facts.settings, spellings(dialect, {"NUM_CLIQUES"}));
  const Setting* halves =
      find_last(facts.settings, spellings(dialect, {"EVEN_ODD_CLIQUES", "ODD_EVEN_CLIQUES"}));
  const bool has_cliques = cliques != nullptr && to_number(cliques->value).value_or(1) > 1;
  if ((is_true(halves) || has_cliques) &&
      prediction.between.verdict() < prediction.within.verdict())
    prediction.within = prediction.between;
  // UCX has IPC of its own, so with it only its own settings cost the direct route for certain.
  Path& within = prediction.within;
  const char* effect = "sends through the network within a node";
  if (is_true(no_local) && has_own_shared_memory(mpi) && netmod != "ucx")
    within.take_detour({*no_local, effect, "0", within.route == Route::staged});
  if (is_true(halves)) within.take_detour({*halves, effect, "0", false});
  if (has_cliques) within.take_detour({*cliques, effect, "1", false});
  if (is_chosen && !has(netmods, netmod)) {
    prediction.put_in_doubt(
        invalid_setting(*chosen, "one of " + join(netmods, ", "), netmods.front()));
  }
  add_notes(prediction, facts, mpi, backend);
  check_hip_free(prediction, facts, backend);
  return prediction;
}

Words control_variables(const Dialect& dialect) {
  return spellings(dialect,
                   {"ENABLE_GPU", "NOLOCAL", "NO_LOCAL", "CH4_NETMOD", "CH4_OFI_ENABLE_HMEM",
                    "NUM_CLIQUES", "ODD_EVEN_CLIQUES", "EVEN_ODD_CLIQUES"});
}

Product derivative(std::string title, Prediction (*predict)(const Facts&, Backend)) {
  return {.parent = Vendor::mpich,
          .title = std::move(title),
          .abi = Abi::mpich,
          .names = {.info_program = "mpichversion"},
          .parameters = {{{"MPIR_CVAR_", "MPICH_", kOwnDialect.prefix}}},
          .predict = predict,
          .own_launcher = LauncherKind::hydra,
          .other_launchers = {LauncherKind::pals, LauncherKind::aprun},
          .pmi = pmi,
          .rebuild = {.gpu_options = gpu_options, .spack_ucx_variant = "netmod=ucx"},
          .read_info = [](std::string_view text) { return read_version_output(text, "MPICH"); },
          .crashes_without_gpu = crashes_without_gpu};
}

std::vector<Product> products() {
  Product product = derivative("MPICH", [](const Facts& facts, Backend backend) {
    return predict_ch4(facts, backend, kOwnDialect);
  });
  product.names.settings = control_variables(kOwnDialect);
  product.names.info_patterns = {"mpich_configure", "mpich_device"};
  product.names.read_pasted = [](std::string_view text) {
    return read_pasted_version(text, {.vendor = Vendor::mpich, .product = "MPICH"});
  };
  product.switches = {{"MPIR_CVAR_ENABLE_GPU"}};
  product.tweaks = [](const Facts& facts, Backend, const Prediction& prediction) {
    return ch4_tweaks(facts, prediction, kOwnDialect);
  };
  product.rebuild.package = "mpich";
  for (const Backend backend : all_of<Backend>()) product.rebuild.first_major_with[backend] = 4;
  return {product};
}

}  // namespace gmd::mpi::mpich
