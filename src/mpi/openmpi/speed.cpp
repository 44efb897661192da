// Whether ob1 sends from device to device, and what else might be faster.
#include "mpi/openmpi/stack.h"

namespace gmd::mpi::openmpi {
namespace {

std::string variable(const std::string& parameter) { return std::string(kMcaPrefix) + parameter; }

struct Number {
  const Setting* setting;
  std::int64_t value;
};

Number read_number(const OpenMpiStack& stack, const std::string& parameter, std::int64_t usual) {
  const Setting* setting = find_anywhere(stack.facts, {variable(parameter)});
  if (setting == nullptr) return {nullptr, usual};
  const auto flag = mca_bool(setting->value);
  return {setting, mca_number(setting->value).value_or(flag ? int{*flag} : usual)};
}

/// Of the transports that reach a peer, only the most exclusive ones carry its messages.
void check_exclusivity(Path& path, const OpenMpiStack& stack) {
  constexpr std::int64_t kHigh = 65536;
  const Number own = read_number(stack, "btl_smcuda_exclusivity", kHigh + 1);
  for (const std::string rival : {"vader", "tcp"}) {
    const std::int64_t usual = rival == "tcp" ? 100 : kHigh;
    Number other{nullptr, usual};
    for (const std::string& name : stack.spellings("btl", rival)) {
      const Number given = read_number(stack, "btl_" + name + "_exclusivity", usual);
      if (given.setting != nullptr) other = given;
    }
    if (other.value < own.value || !stack.available("btl", rival)) continue;
    const bool is_raised = other.value > kHigh;
    return path.take_detour({is_raised ? *other.setting : *own.setting,
                             "keeps btl/smcuda, which has CUDA IPC, from ranking first",
                             std::to_string(is_raised ? usual : kHigh + 1),
                             other.value > own.value});
  }
}

void check_smcuda(Path& path, const OpenMpiStack& stack) {
  if (const Number ipc = read_number(stack, "btl_smcuda_use_cuda_ipc", 1); ipc.value == 0)
    path.take_detour({*ipc.setting, "turns CUDA IPC off", "1"});
  if (const Number same = read_number(stack, "btl_smcuda_use_cuda_ipc_same_gpu", 1);
      same.value == 0)
    path.take_detour({*same.setting, "turns CUDA IPC off between ranks that share a GPU", "1"});
  const char* limit_name =
      stack.version.major < 5 ? "btl_smcuda_cuda_rdma_limit" : "btl_smcuda_accelerator_rdma_limit";
  if (const Number limit = read_number(stack, limit_name, INT64_MAX);
      limit.value > 0 && limit.value <= std::int64_t{kLargeSend})
    path.take_detour({*limit.setting, "stages every larger message", std::to_string(SIZE_MAX)});
  if (const Number room = read_number(stack, "rcache_rgpusm_rcache_size_limit", 0);
      room.value > 0 && room.value < std::int64_t{kLargeSend})
    path.take_detour({*room.setting, "leaves no room to map a large buffer", "0"});
  if (const Setting* caches = find_anywhere(stack.facts, {variable("rcache")});
      !NameList(caches).allows({"gpusm"})) {
    // With only one of the two, smcuda crashes.
    const Setting half{"", NameList(caches).admitting({"gpusm"})};
    path.take_detour({*caches, "leaves out gpusm, which makes the IPC handles",
                      half.value.empty() ? "" : NameList(&half).admitting({"rgpusm"})});
  }
  check_exclusivity(path, stack);
}

}  // namespace

void predict_btl_route(Path& path, const OpenMpiStack& stack, const std::string& btl, Scope scope) {
  if (scope == Scope::between_nodes) {
    if (btl == "tcp") path.stage("btl/tcp cannot use it");
    if (btl != "openib") return;
    const Number wanted = read_number(stack, "btl_openib_want_cuda_gdr", 0);
    path.stage(wanted.value == 0 ? "btl_openib_want_cuda_gdr is off"
                                 : "btl/openib uses it only for small messages");
    return;
  }
  if (stack.version.major >= 6) return;
  if (stack.backend != Backend::cuda || stack.installed("btl", "smcuda") == nullptr)
    return path.stage(formatted("pml/ob1 has no IPC for {} here", title_of(stack.backend)));
  path.route = Route::ipc;
  const NameList list = stack.list("btl");
  if (btl == "smcuda") return check_smcuda(path, stack);
  if (list.allows({"smcuda"})) return path.stage("btl/smcuda cannot be loaded");
  path.take_detour(
      {*list.setting(), "leaves out smcuda, which has CUDA IPC", list.admitting({"smcuda"})});
}

Tweaks openmpi_tweaks(const Facts& facts, Backend backend, const Prediction& prediction) {
  const OpenMpiStack stack(facts, backend);
  Tweaks tweaks;
  if (stack.installed("pml", "ob1") != nullptr && !prediction.within.transport.starts_with("ob1")) {
    Change own = tweak("", variable("pml"), "ob1").change;
    if (stack.installed("btl", "smcuda") != nullptr && !stack.list("btl").allows({"smcuda"}))
      own.merge(stack.admit("", "btl", "smcuda").change);
    tweaks.push_back({"pml ob1", own});
  }
  if (!prediction.within.uses_ucx && stack.installed("pml", "ucx") != nullptr &&
      stack.ucx().lists_device_memory()) {
    tweaks.push_back({"pml ucx",
                      {.env = {{variable("pml"), "ucx"},
                               {variable("pml_ucx_tls"), "any"},
                               {variable("pml_ucx_devices"), "any"}}}});
  }
  if (prediction.within.transport == "ob1 + smcuda") {
    if (stack.version.major < 5)
      tweaks.push_back(
          tweak("small messages without IPC", variable("btl_smcuda_cuda_eager_limit"), "8192"));
    tweaks.push_back(tweak("no IPC", variable("btl_smcuda_use_cuda_ipc"), "0"));
  }
  if (prediction.between.transport == "ob1 + openib")
    tweaks.push_back(network_tweak("GPUDirect RDMA", variable("btl_openib_want_cuda_gdr"), "1"));
  return tweaks;
}

}  // namespace gmd::mpi::openmpi
