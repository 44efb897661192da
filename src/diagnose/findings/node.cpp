#include "diagnose/findings/findings.h"

namespace gmd::inline diagnose {
namespace {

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

void add_driver_findings(Findings& found, const Facts& facts, Backend backend,
                         const Prediction& prediction) {
  const bool has_gpu = facts.node.count_gpus(backend) > 0;
  if (const auto evidence = has_gpu ? obstacle(facts, backend) : std::nullopt) {
    found.push_back(
        {.id = FindingId::gpu_not_usable,
         .summary = formatted("This node has a {} GPU that cannot be used", title_of(backend)),
         .evidence = {*evidence},
         .fix = {"Ask the scheduler for a GPU, expose the driver to the container, or repair the "
                 "driver."}});
  }
  if (const Setting* hiding = has_gpu ? nullptr : hiding_setting(facts, backend)) {
    found.push_back(
        {.id = FindingId::gpus_hidden,
         .summary = formatted("{} hides every GPU, so a job that inherits it will have none",
                              hiding->name),
         .evidence = {evidence_of(*hiding)},
         .fix = {
             "Unset it, or let the scheduler set it. The verdict is for a job that sees a GPU."}});
  }
  if (const Library* stub = stub_driver(facts, backend)) {
    found.push_back(
        {.id = FindingId::stub_library_loaded,
         .summary = formatted("{} resolves to the toolkit's link stub, with which no GPU starts",
                              stub->name),
         .evidence = {evidence_in(stub->path, formatted("found by {}", name_of(stub->via)))},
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
  if (const auto evidence = outdated_driver(facts, backend)) {
    found.push_back(
        {.id = FindingId::driver_older_than_toolkit,
         .summary = "The MPI was built with a newer GPU toolkit than this node's driver supports",
         .evidence = {*evidence},
         .fix = {"Update the driver, or build the MPI with an older toolkit."}});
  }
}

void add_ipc_findings(Findings& found, const Facts& facts, Backend backend) {
  for (const LauncherType& type : launcher_types()) {
    if (type.ipc_findings != nullptr) append(found, type.ipc_findings(facts));
  }
  if (backend == Backend::cuda && facts.node.wsl && facts.node.count_gpus(backend) > 0) {
    found.push_back({.id = FindingId::wsl_no_cuda_ipc,
                     .summary = "CUDA IPC is absent or unreliable under WSL",
                     .evidence = {evidence_in("/proc/sys/kernel/osrelease", "names Microsoft")},
                     .fix = {"If transfers fail, turn IPC off: " + ways_to_turn_ipc_off() + '.'}});
  }
}

/// These decide whether a network card can reach device memory. They cost speed, not support.
void add_rdma_findings(Findings& found, const Facts& facts, Backend backend) {
  const Node& node = facts.node;
  if (node.cards.empty() || node.count_gpus(backend) == 0) return;
  if (node.lacks_peer_memory(backend)) {
    found.push_back({.id = FindingId::peer_memory_missing,
                     .summary = "GPUDirect RDMA is not available: no peer-memory module, and no "
                                "open kernel module for dma-buf",
                     .evidence = {evidence_in("/sys/module/nvidia_peermem", "does not exist")},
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
         .evidence = {evidence_in("/sys/bus/pci/devices/" + gpu.address + "/resource",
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
                     .evidence = {evidence_in("/sys/bus/pci/devices/" + node.acs_bridge + "/config",
                                              "ACS redirects requests")},
                     .fix = {"Ask the administrator to turn ACS off on that switch."}});
  } else if (node.iommu_translates && node.machine == "x86_64") {
    found.push_back(
        {.id = FindingId::pcie_acs_blocks_rdma,
         .summary =
             "The IOMMU translates the GPU's addresses, which can slow or break GPUDirect RDMA",
         .evidence = {evidence_in(
             "/sys/bus/pci/devices/" + node.gpus.front().address + "/iommu_group/type", "DMA")},
         .fix = {"Ask the administrator for iommu=pt and for ACS to be off."}});
  }
}

}  // namespace

Finding exclusive_mode(const std::string& consequence, const EvidenceLine& evidence) {
  return {.id = FindingId::gpu_exclusive_mode,
          .summary = "The GPU admits one process at a time, and " + consequence,
          .evidence = {evidence},
          .fix = {"Give each rank a GPU of its own, or run MPS. Hydra sets CUDA_VISIBLE_DEVICES "
                  "with -gpus-per-proc=1."}};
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
