#include "diagnose/surroundings.h"

namespace gmd::inline diagnose {
namespace {

bool belongs_to(const Library& library, Backend backend) {
  return library.is_gpu() && backend_of_library(library.name) == backend;
}

const Library* find_library(const Facts& facts, const std::function<bool(const Library&)>& test) {
  const auto found = std::find_if(facts.libraries.begin(), facts.libraries.end(), test);
  return found != facts.libraries.end() ? &*found : nullptr;
}

/// A missing library is listed again if another one's search finds it.
const Library* missing_driver(const Facts& facts, Backend backend) {
  return find_library(facts, [&](const Library& library) {
    return belongs_to(library, backend) && library.role == Role::gpu_driver && !library.found() &&
           find_library(facts, [&](const Library& other) {
             return other.name == library.name && other.found();
           }) == nullptr;
  });
}

const Library* stub_driver(const Facts& facts, Backend backend) {
  return find_library(
      facts, [&](const Library& library) { return belongs_to(library, backend) && library.stub; });
}

const Setting* hiding_setting(const Facts& facts, Backend backend) {
  if (backend == Backend::level_zero) return nullptr;
  std::optional<std::size_t> offered;
  for (const Setting* setting : visibility_settings(facts, backend)) {
    const Words devices = split(setting->value, ", ");
    if (devices.empty() || starts_with_any(devices.front(), {"-", "NoDev"})) return setting;
    // HIP counts within the devices that ROCR_VISIBLE_DEVICES has left.
    if (offered && to_number<std::size_t>(devices.front()) >= offered) return setting;
    offered = devices.size();
  }
  return nullptr;
}

/// Only a driver that was started can tell the compute mode.
void add_exclusive_mode(Findings& found, const Facts& facts, Backend backend) {
  if (!visibility_settings(facts, backend).empty()) return;
  for (const Run& run : facts.runs) {
    for (const RankLog& rank : run.ranks) {
      if (run.backend != backend || !rank.device || !rank.device->exclusive) continue;
      return found.push_back(exclusive_mode("CUDA_VISIBLE_DEVICES does not keep the ranks apart",
                                            {rank.device->name + " on " + rank.host}));
    }
  }
}

std::optional<Clue> outdated_driver(const Facts& facts, Backend backend) {
  if (stub_driver(facts, backend) != nullptr) return std::nullopt;
  const std::string& installed =
      facts.node.libcuda_version.empty() ? facts.node.nvidia_driver : facts.node.libcuda_version;
  for (const Library& library : facts.libraries) {
    for (const std::string& symbol : library.unresolved) {
      if (backend_of_symbol(symbol) == backend)
        return clue_in(library.path,
                       "needs " + symbol + ", which the installed GPU libraries lack");
    }
    if (backend != Backend::cuda || !library.found() ||
        !library.name.starts_with("libcudart.so.") || facts.node.nvidia_driver.empty())
      continue;
    const int major = Version::parse(library.name.substr(library.name.find(".so.") + 4)).major;
    const int oldest = major >= 13 ? 580 : major == 12 ? 525 : major == 11 ? 450 : 0;
    if (Version::parse(installed).major < oldest) {
      return clue_in(library.path, fmt::format("CUDA {} needs driver {} or later; this node has {}",
                                               major, oldest, installed));
    }
  }
  return std::nullopt;
}

/// Why a GPU that is there cannot be used.
std::optional<Clue> obstacle(const Facts& facts, Backend backend) {
  if (const Library* stub = stub_driver(facts, backend))
    return clue_in(stub->path, "is the toolkit's stub, not the driver");
  if (const Library* missing = missing_driver(facts, backend))
    return Clue{missing->name + " is not found"};
  if (const Setting* hiding = hiding_setting(facts, backend)) return clue_of(*hiding);
  if (backend == Backend::rocm && !facts.node.kfd_usable) return kfd_clue();
  const bool on_pci = std::any_of(
      facts.node.gpus.begin(), facts.node.gpus.end(),
      [](const Gpu& gpu) { return gpu.backend == Backend::cuda && !gpu.address.starts_with('/'); });
  if (backend == Backend::cuda && on_pci && facts.node.nvidia_driver.empty())
    return Clue{"the nvidia kernel module is not loaded"};
  return outdated_driver(facts, backend);
}

void add_driver_findings(Findings& found, const Facts& facts, Backend backend,
                         const Prediction& prediction) {
  const bool has_gpu = facts.node.count_gpus(backend) > 0;
  if (const auto clue = has_gpu ? obstacle(facts, backend) : std::nullopt) {
    found.push_back(
        {.id = FindingId::gpu_not_usable,
         .summary = fmt::format("This node has a {} GPU that cannot be used", title_of(backend)),
         .evidence = {*clue},
         .fix = {"Ask the scheduler for a GPU, expose the driver to the container, or repair the "
                 "driver."}});
  }
  if (const Library* stub = stub_driver(facts, backend)) {
    found.push_back(
        {.id = FindingId::stub_library_loaded,
         .summary = fmt::format("{} resolves to the toolkit's link stub, with which no GPU starts",
                                stub->name),
         .evidence = {clue_in(stub->path, fmt::format("found by {}", name_of(stub->via)))},
         .fix = {"Take the stubs directory off the run-time search path."}});
  }
  const Library* missing = missing_driver(facts, backend);
  if (backend == Backend::cuda && missing != nullptr && missing->name == "libcuda.so.1" &&
      facts.question.sysroot.empty() && (has_gpu || prediction.built.answer == Answer::yes)) {
    found.push_back({.id = FindingId::libcuda_not_found,
                     .severity = has_gpu ? Severity::warning : Severity::info,
                     .summary = has_gpu ? "The CUDA driver's library is not found"
                                        : "This node has no CUDA driver, as is usual without a GPU",
                     .evidence = {{"libcuda.so.1 is not found"}},
                     .fix = {"Run on a GPU node, or expose the driver to the container."}});
  }
  if (const auto clue = outdated_driver(facts, backend)) {
    found.push_back(
        {.id = FindingId::driver_older_than_toolkit,
         .summary = "The MPI was built with a newer GPU toolkit than this node's driver supports",
         .evidence = {*clue},
         .fix = {"Update the driver, or build the MPI with an older toolkit."}});
  }
}

void add_ipc_findings(Findings& found, const Facts& facts, Backend backend) {
  const Setting* flags = find_setting(facts.settings, "SLURM_GRES_FLAGS");
  const Setting* binding = find_last(facts.settings, {"SLURM_GPUS_PER_TASK", "SLURMD_TRES_BIND",
                                                      "SLURM_TRES_BIND", "SLURM_GPU_BIND"});
  const bool isolated = binding != nullptr && !contains(binding->value, "none") &&
                        (binding->name.ends_with("PER_TASK") ||
                         binding->name.ends_with("GPU_BIND") || contains(binding->value, "gpu"));
  if (isolated && (flags == nullptr || !contains(flags->value, "allow-task-sharing"))) {
    found.push_back({.id = FindingId::gpu_isolation_blocks_ipc,
                     .summary = "Slurm binds each task to its own GPU; where it also confines "
                                "devices, IPC within a node fails",
                     .evidence = {clue_of(*binding)},
                     .fix = {"Use --gpus-per-node and choose the device in the program, or add "
                             "--gres-flags=allow-task-sharing."}});
  }
  if (backend == Backend::cuda && facts.node.wsl && facts.node.count_gpus(backend) > 0) {
    found.push_back(
        {.id = FindingId::wsl_no_cuda_ipc,
         .summary = "CUDA IPC is absent or unreliable under WSL",
         .evidence = {clue_in("/proc/sys/kernel/osrelease", "names Microsoft")},
         .fix = {
             "If transfers fail, turn IPC off: UCX_TLS=^cuda_ipc, or btl_smcuda_use_cuda_ipc=0."}});
  }
}

/// These decide whether a network card can reach device memory. They cost speed, not support.
void add_rdma_findings(Findings& found, const Facts& facts, Backend backend) {
  const Node& node = facts.node;
  if (node.cards.empty() || node.count_gpus(backend) == 0) return;
  if (backend == Backend::cuda && !node.peer_memory && !node.nvidia_open_module &&
      !node.cards.front().name.starts_with("cxi")) {
    found.push_back({.id = FindingId::peer_memory_missing,
                     .summary = "GPUDirect RDMA is not available: no peer-memory module, and no "
                                "open kernel module for dma-buf",
                     .evidence = {clue_in("/sys/module/nvidia_peermem", "does not exist")},
                     .fix = {"Ask the administrator to load nvidia-peermem."}});
  }
  for (const Gpu& gpu : node.gpus) {
    if (gpu.backend != backend || gpu.integrated || gpu.bar_bytes == 0 ||
        gpu.bar_bytes > 256 * kMiB)
      continue;
    found.push_back(
        {.id = FindingId::bar1_too_small,
         .summary = "The GPU's BAR1 window is small, which limits how much of its memory a network "
                    "card can map",
         .evidence = {clue_in("/sys/bus/pci/devices/" + gpu.address + "/resource",
                              format_bytes(gpu.bar_bytes))},
         .fix = {"If large messages fail between nodes, set UCX_IB_GPU_DIRECT_RDMA=no."}});
    break;
  }
  if (node.memlock_bytes && *node.memlock_bytes < 1024 * kMiB) {
    found.push_back(
        {.id = FindingId::memlock_limited,
         .summary = "Little memory may be locked, and RDMA locks every buffer that it registers",
         .evidence = {{"ulimit -l is " + format_bytes(*node.memlock_bytes)}},
         .fix = {"Run ulimit -l unlimited, or ask for that limit in the scheduler's daemon."}});
  }
  if (!node.acs_bridge.empty()) {
    found.push_back({.id = FindingId::pcie_acs_blocks_rdma,
                     .summary = "A PCIe switch sends the GPU's peer traffic through the CPU, which "
                                "can slow or break GPUDirect RDMA",
                     .evidence = {clue_in("/sys/bus/pci/devices/" + node.acs_bridge + "/config",
                                          "ACS redirects requests")},
                     .fix = {"Ask the administrator to turn ACS off on that switch."}});
  } else if (node.iommu_translates && node.machine == "x86_64") {
    found.push_back(
        {.id = FindingId::pcie_acs_blocks_rdma,
         .summary =
             "The IOMMU translates the GPU's addresses, which can slow or break GPUDirect RDMA",
         .evidence = {clue_in(
             "/sys/bus/pci/devices/" + node.gpus.front().address + "/iommu_group/type", "DMA")},
         .fix = {"Ask the administrator for iommu=pt and for ACS to be off."}});
  }
}

}  // namespace

std::vector<const Setting*> visibility_settings(const Facts& facts, Backend backend) {
  const auto named = [&](const Words& names) { return find_last(facts.settings, names); };
  std::vector settings{
      named({backend == Backend::cuda ? "CUDA_VISIBLE_DEVICES" : "ZE_AFFINITY_MASK"})};
  // HIP falls back on CUDA's variable.
  if (backend == Backend::rocm)
    settings = {named({"ROCR_VISIBLE_DEVICES"}),
                named({"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"})};
  std::erase(settings, nullptr);
  return settings;
}

Clue kfd_clue() {
  return clue_in("/dev/kfd",
                 "this user cannot open it, or the GPU's file in /dev/dri; "
                 "that usually takes the render or video group");
}

Finding exclusive_mode(const std::string& consequence, const Clue& clue) {
  return {.id = FindingId::gpu_exclusive_mode,
          .summary = "The GPU admits one process at a time, and " + consequence,
          .evidence = {clue},
          .fix = {"Give each rank a GPU of its own, or run MPS. Hydra sets CUDA_VISIBLE_DEVICES "
                  "with -gpus-per-proc=1."}};
}

Link usable_by_files(const Facts& facts, Backend backend, const Prediction& prediction) {
  if (facts.node.count_gpus(backend) == 0) {
    if (!facts.question.sysroot.empty()) return {Answer::unknown, {"a sysroot shows no devices"}};
    return {Answer::no, {fmt::format("this node has no {} GPU", title_of(backend))}};
  }
  if (const auto clue = obstacle(facts, backend)) return {Answer::no, *clue};
  for (const Finding& cause : prediction.within.causes) {
    if (cause.id == FindingId::gpu_runtime_missing ||
        cause.id == FindingId::cray_gtl_runtime_mismatch)
      return {Answer::no, cause.evidence.front()};
  }
  return {Answer::yes, {"a GPU and its driver are present"}};
}

Findings node_findings(const Facts& facts, Backend backend, const Prediction& prediction) {
  Findings found;
  add_driver_findings(found, facts, backend, prediction);
  add_exclusive_mode(found, facts, backend);
  if (prediction.within.point_to_point == Answer::no) return found;
  add_ipc_findings(found, facts, backend);
  add_rdma_findings(found, facts, backend);
  return found;
}

}  // namespace gmd::inline diagnose
