// Whether UCX sends from device to device, and what else might be faster.
#include "transport/ucx/rules.h"

namespace gmd::transport::ucx {
namespace {

const Setting* find_variable(const Facts& facts, const std::string& name) {
  return find_anywhere(facts, {"UCX_" + name, "MPI_UCX_" + name});
}

/// Only its rendezvous protocols go direct. The threshold may read intra:1m,inter:256k.
void check_rendezvous(Path& path, const Facts& facts, Scope scope) {
  const Setting* threshold = find_variable(facts, "RNDV_THRESH");
  std::string value;
  for (const std::string& part : split(threshold != nullptr ? lower(threshold->value) : "", ",")) {
    const std::string key = scope == Scope::within_node ? "intra:" : "inter:";
    if (part.starts_with(key) || (value.empty() && !contains(part, ":")))
      value = part.substr(part.find(':') + 1);
  }
  if (value == "inf" || read_size(value) > std::int64_t{kLargeSend})
    path.take_detour({*threshold, "keeps large messages from the rendezvous protocol", "auto"});
  // What these do depends on the version, and on whether the GPUs have NVLink.
  const Setting* scheme = find_variable(facts, "RNDV_SCHEME");
  if (scheme != nullptr && !has(Words{"auto", "put_zcopy"}, lower(scheme->value)))
    path.take_detour({*scheme, "picks a protocol that goes through the host", "auto", false});
}

}  // namespace

void UcxRules::predict_ipc(Path& path) const {
  if (backend_ == Backend::level_zero) return;
  const std::string ipc = family_ + "_ipc";
  path.route = Route::ipc;
  if (!allows(ipc)) path.take_detour({*transports_.setting(), "leaves out " + ipc, admitting(ipc)});
  // cuda_ipc counts as shared memory, and rocm_ipc as an accelerator.
  const bool is_cuda = backend_ == Backend::cuda;
  const NameList list = devices(is_cuda ? "UCX_SHM_DEVICES" : "UCX_ACC_DEVICES");
  if (!list.allows({is_cuda ? family_ : ipc}))
    path.take_detour({*list.setting(), "leaves out the device of " + ipc, "all"});
}

void UcxRules::predict_rdma(Path& path) const {
  const auto all = resources(facts_.node.cards);
  const Setting* wanted = find_variable(facts_, "IB_GPU_DIRECT_RDMA");
  path.route = Route::rdma;
  if (is_off(wanted)) return path.take_detour({*wanted, "turns it off", "try"});
  if (std::ranges::any_of(all, [](const UcxResource& one) { return !one.driver.empty(); })) return;
  const Setting* network = devices("UCX_NET_DEVICES").setting();
  if (facts_.node.cards.empty() || !has_verbs()) return path.stage("UCX has only TCP here");
  if (std::ranges::none_of(Words{"rc_verbs", "rc_mlx5", "dc_mlx5"},
                           [&](const std::string& one) { return allows(one); }))
    return path.take_detour(
        {*transports_.setting(), "leaves out the network card", admitting("rc_verbs")});
  if (network == nullptr) return path.stage("UCX cannot use this node's network card");
  path.take_detour({*network, "leaves out the network card", "all"});
}

void UcxRules::predict_route(Path& path, Scope scope) const {
  path.forget_route();
  scope == Scope::within_node ? predict_ipc(path) : predict_rdma(path);
  if (path.route != Route::unknown) check_rendezvous(path, facts_, scope);
}

Tweaks UcxRules::tweaks(const Prediction& prediction) const {
  if (!prediction.within.uses_ucx && !prediction.between.uses_ucx) return {};
  Tweaks tweaks{tweak("rendezvous from 1 KiB", "UCX_RNDV_THRESH", "1024"),
                tweak("rendezvous from 256 KiB", "UCX_RNDV_THRESH", "262144"),
                tweak("the sender writes", "UCX_RNDV_SCHEME", "put_zcopy")};
  for (Tweak& one : tweaks) one.is_for_network = !prediction.within.uses_ucx;
  if (prediction.within.uses_ucx && transports_.setting() == nullptr)
    tweaks.push_back(tweak("no IPC", "UCX_TLS", '^' + family_ + "_ipc"));
  if (!facts_.node.cards.empty()) {
    const bool is_on = !is_off(find_variable(facts_, "IB_GPU_DIRECT_RDMA"));
    tweaks.push_back(network_tweak(is_on ? "no GPUDirect RDMA" : "GPUDirect RDMA",
                                   "UCX_IB_GPU_DIRECT_RDMA", is_on ? "no" : "try"));
  }
  return tweaks;
}

}  // namespace gmd::transport::ucx
