// The descriptors of Open MPI and HPC-X.
#include "mpi/openmpi/stack.h"

namespace gmd::mpi::openmpi {
namespace {

Names names() {
  Names all{.settings = {"MPI_UCX_TLS"},
            .often_misspelled = {"OMPI_MCA_accelerator"},
            .parameter_prefix = std::string(kMcaPrefix),
            .libraries = {{"libopen-pal", Role::mpi_runtime},
                          {"libopen-rte", Role::mpi_runtime},
                          {"libopen-orted-mpir", Role::mpi_runtime},
                          {"libopen_mpi", Role::mpi_runtime},
                          {"libmca_common_", Role::mpi_runtime},
                          {"mca_", Role::component}},
            .cpu_copy_limits = {"OMPI_MCA_mpi_accelerator_rocm_memcpyD2H_limit",
                                "OMPI_MCA_mpi_accelerator_rocm_memcpyH2D_limit"},
            .ipc_off = "btl_smcuda_use_cuda_ipc=0",
            .info_program = "ompi_info",
            .info_patterns = {"ompi_configure", "ompi_built_flag", "ompi_switch", "ompi_component"},
            .read_pasted = read_pasted_ompi_info};
  for (const char* slip : {"opal_cuda_support", "mpi_cuda_support", "ompi_mca_cuda_support"})
    all.mistaken_for[slip] = "OMPI_MCA_opal_cuda_support";
  // clang-format off
  for (const char* parameter : {
      "mpi_cuda_support", "opal_warn_on_missing_libcuda", "accelerator", "pml", "btl", "mtl", "coll", "osc", "rcache",
      "pml_ucx_priority", "pml_ob1_priority", "mtl_ofi_priority", "mtl_psm2_priority",
      "opal_common_ucx_tls", "pml_ucx_tls", "osc_ucx_tls", "opal_common_ucx_devices", "pml_ucx_devices", "osc_ucx_devices",
      "opal_common_ofi_provider_include", "mtl_ofi_provider_include",
      "opal_common_ofi_provider_exclude", "mtl_ofi_provider_exclude", "mtl_ofi_disable_hmem",
      "coll_cuda_priority", "coll_accelerator_priority", "coll_tuned_priority", "coll_basic_priority",
      "coll_han_priority", "coll_sm_priority", "coll_ucc_enable", "coll_ucc_priority", "coll_hcoll_enable", "coll_hcoll_priority",
      "btl_smcuda_use_cuda_ipc", "btl_tcp_if_include", "btl_tcp_if_exclude", "btl_uct_memory_domains",
      "mca_base_component_path", "mca_component_path", "mca_base_component_disable_dlopen",
      "mca_base_component_show_load_errors", "mca_component_show_load_errors",
      "mca_base_param_files", "mca_param_files", "mca_base_envar_file_prefix", "mca_base_param_file_prefix"})
    all.settings.push_back(all.parameter_prefix + parameter);
  // clang-format on
  return all;
}

Words gpu_options(const Mpi& mpi, Backend backend, const std::string& toolkit) {
  Words options{formatted("--with-{}={}", row_of(backend).short_name, toolkit)};
  if (backend == Backend::cuda && Version::parse(mpi.version).major >= 5)
    options.push_back("--with-cuda-libdir=" + toolkit +
                      (toolkit == "/usr" ? "/lib/x86_64-linux-gnu/stubs" : "/lib64/stubs"));
  return options;
}

std::string avoid_hard_link(Backend backend) {
  return formatted(
      "Configure with --enable-mca-dso={}accelerator-{}. Name only those: =yes has crashed in "
      "MPI_Finalize.",
      backend == Backend::cuda ? "btl-smcuda,rcache-rgpusm,rcache-gpusm," : "",
      row_of(backend).short_name);
}

Findings installation_findings(const Facts& facts) {
  const Setting* aggregate = find_setting(facts.settings, "OMPI_MCA_mca_base_param_file_prefix");
  // From 5.0, mpirun takes the option for --tune.
  if (!facts.mpi || aggregate == nullptr ||
      (aggregate->source == SettingSource::launcher &&
       Version::parse(facts.mpi->version).major >= 5))
    return {};
  return {{.id = FindingId::setting_ignored,
           .summary = "Open MPI accepts -am, but does not read the files that it names",
           .evidence = {evidence_of(*aggregate)},
           .fix = {"Name them with --tune or mca_base_param_files."}}};
}

void prepare_query(Launch& launch, const Facts& facts, Purpose purpose) {
  if (purpose == Purpose::mpi_query)
    launch.add_variable("OMPI_MCA_ess_singleton_isolated", "1", "a lone process needs no daemon");
  const Setting* own = find_setting(facts.settings, "MPI_UCX_TLS");
  if (purpose == Purpose::ucx_query && own != nullptr)
    launch.add_variable("UCX_TLS", own->value, "Open MPI reads it from MPI_UCX_TLS");
}

/// The synonym overrules the switch itself, wherever that is set.
Change support_off(const Mpi& mpi) {
  if (Version::parse(mpi.version).major >= 5) return {.env = {{"OMPI_MCA_accelerator", "null"}}};
  return {.env = {{"OMPI_MCA_mpi_cuda_support", "0"}}};
}

}  // namespace

Product product() {
  return {
      .parent = Vendor::openmpi,
      .title = "Open MPI",
      .abi = Abi::openmpi,
      .parameters = {{{std::string(kMcaPrefix)}, mca_bool, mca_number, true}},
      .predict = predict_openmpi,
      .own_launcher = LauncherKind::openmpi,
      .pmi = [](const Mpi&) -> std::string { return "pmix"; },
      .rebuild = {.package = "openmpi",
                  .gpu_options = gpu_options,
                  .spack_ucx_variant = "fabrics=ucx",
                  .first_major_with = {{Backend::rocm, 5}, {Backend::level_zero, 6}},
                  // Of conda-forge's MPIs, this is the one that is regularly built with CUDA.
                  .conda_line =
                      "conda install -c conda-forge 'openmpi>=5' ucx cuda-cudart cuda-version=12",
                  .avoid_hard_link = avoid_hard_link,
                  .findings = {FindingId::ompi5_cuda_libdir_missing}},
      .info_arguments = {"--parsable", "--all"},
      .read_info = read_ompi_info,
      .prepare_query = prepare_query,
      .support_off = support_off,
      .tweaks = openmpi_tweaks};
}

std::vector<Product> products() {
  Product own = product();
  own.switches = {{"OMPI_MCA_opal_cuda_support"}};
  Product hpcx = own;
  hpcx.title = kHpcx;
  hpcx.built_elsewhere = true;
  own.names = names();
  own.installation_findings = installation_findings;
  return {own, hpcx};
}

}  // namespace gmd::mpi::openmpi
