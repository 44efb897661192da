#include "transport/ucx/rules.h"

namespace gmd::transport::ucx {

namespace {

std::optional<bool> read_flag(std::string_view value) {
  if (has(Words{"y", "yes", "1"}, lower(value))) return true;
  return has(Words{"n", "no", "0"}, lower(value)) ? std::optional(false) : std::nullopt;
}

/// Its tables describe the protocols that it has used by default since 1.16.
std::string switch_log_on(const Facts& facts) {
  return facts.ucx && Version::parse(facts.ucx->version) >= Version{1, 16, 0} &&
                 find_anywhere(facts, {"UCX_PROTO_INFO"}) == nullptr
             ? "UCX_PROTO_INFO=y"
             : "";
}

Tweaks tweaks(const Facts& facts, Backend backend, const Prediction& prediction) {
  return UcxRules(facts, backend).tweaks(prediction);
}

}  // namespace

Transport descriptor() {
  // clang-format off
  return {.names = {.settings = {"UCX_TLS", "UCX_MODULES", "UCX_MODULE_DIR", "UCX_NET_DEVICES", "UCX_ACC_DEVICES",
                                 "UCX_SHM_DEVICES", "UCX_MEMTYPE_CACHE", "UCX_MEM_EVENTS", "UCX_IB_GPU_DIRECT_RDMA",
                                 "EB_UCX_uct_MODULES", "UCX_MEM_CUDA_HOOK_MODE", "UCX_PLUGIN_PATH"},
                    .often_misspelled = {"UCX_TLS", "UCX_MEMTYPE_CACHE"},
                    .not_misspellings = {"UCC_"},
                    .libraries = {{"libucp.so", Role::ucx}, {"libuct.so", Role::ucx}, {"libucs.so", Role::ucx},
                                  {"libucm.so", Role::ucx}, {"libuct_", Role::ucx_module}, {"libucm_", Role::ucx_module}},
                    .cpu_copy_limits = {"UCX_ROCM_COPY_D2H_THRESH", "UCX_ROCM_COPY_H2D_THRESH"},
                    .ipc_off = "UCX_TLS=^cuda_ipc",
                    .info_program = "ucx_info",
                    .info_patterns = {"ucx_configure", "ucx_transport"},
                    .read_pasted = read_pasted_ucx_info},
          .parameters = {{"UCX_", "MPI_UCX_"}, read_flag, read_size, true, {"intra:", "inter:", "host:", "cuda:"}},
          .is_started = &Path::starts_ucx,
          .has_gpu_code = [](const Facts& facts, Backend backend) { return UcxRules(facts, backend).has_module(); },
          .faults = [](const Facts& facts, Backend backend) { return UcxRules(facts, backend).faults(); },
          .tweaks = tweaks,
          .route_log = RouteLog{switch_log_on, is_protocol_log, read_protocol_log}};
  // clang-format on
}

}  // namespace gmd::transport::ucx
