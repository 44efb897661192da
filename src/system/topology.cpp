#include "system/topology.h"

#include <hwloc.h>

#include <cstdio>
#include <cstdlib>

namespace gmd::inline system {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap new_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

Bitmap binding(hwloc_topology_t topology) {
  Bitmap cpus = new_bitmap();
  if (topology != nullptr) hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_PROCESS);
  return cpus;
}

int numa_node_of(hwloc_topology_t topology, hwloc_obj_t device) {
  const hwloc_const_nodeset_t nodes = hwloc_get_non_io_ancestor_obj(topology, device)->nodeset;
  return hwloc_bitmap_weight(nodes) == 1 ? hwloc_bitmap_first(nodes) : -1;
}

}  // namespace

Topology::Topology(bool with_devices) : topology_(nullptr, hwloc_topology_destroy) {
  // Plug-ins such as gl and opencl connect to X displays and load vendor drivers, and the file that
  // Hydra offers has no devices. Children get the environment that was captured at start-up.
  setenv("HWLOC_PLUGINS_PATH", "", 1);
  const char* file = std::getenv("HWLOC_XMLFILE");
  if (file != nullptr && contains(file, "hydra_hwloc_xmlfile")) unsetenv("HWLOC_XMLFILE");
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return;
  topology_.reset(topology);
  for (const char* name : {"gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"})  // if built in
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, name);
  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // NUMA nodes hang from these.
  for (const auto type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_GROUP})
    hwloc_topology_set_type_filter(topology, type, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  if (with_devices) {
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  }
  if (hwloc_topology_load(topology) != 0) topology_.reset();
}

int Topology::count_cores() const {
  const Bitmap allowed = binding(topology_.get());
  int cores = 0;
  for (hwloc_obj_t core = nullptr;
       topology_ && (core = hwloc_get_next_obj_covering_cpuset_by_type(
                         topology_.get(), allowed.get(), HWLOC_OBJ_CORE, core)) != nullptr;)
    ++cores;
  return std::max(cores, 1);
}

std::string Topology::cpus() const {
  std::array<char, 512> text{};
  hwloc_bitmap_list_snprintf(text.data(), text.size(), binding(topology_.get()).get());
  return text.data();
}

std::string Topology::numa_nodes() const {
  const Bitmap nodes = new_bitmap();
  if (topology_)
    hwloc_cpuset_to_nodeset(topology_.get(), binding(topology_.get()).get(), nodes.get());
  Words numbers;
  for (int node = -1; (node = hwloc_bitmap_next(nodes.get(), node)) >= 0;)
    numbers.push_back(std::to_string(node));
  return join(numbers, ",");
}

std::vector<NodeFact> Topology::devices() const {
  constexpr unsigned kDisplay = 0x03;
  constexpr unsigned kAccelerator = 0x12;
  constexpr auto kVendors = std::to_array<std::pair<unsigned, const char*>>(
      {{0x10de, "NVIDIA"}, {0x1002, "AMD"}, {0x8086, "Intel"}});
  std::vector<NodeFact> found;
  hwloc_topology_t topology = topology_.get();
  if (topology == nullptr) return found;
  for (hwloc_obj_t device = nullptr;
       (device = hwloc_get_next_pcidev(topology, device)) != nullptr;) {
    const auto& pci = device->attr->pcidev;
    std::array<char, 32> address{};
    std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.%x", unsigned{pci.domain},
                  pci.bus, pci.dev, pci.func);
    const int numa_node = numa_node_of(topology, device);
    for (const auto& [id, vendor] : kVendors) {
      if (pci.vendor_id == id &&
          has(std::array{kDisplay, kAccelerator}, unsigned{pci.class_id} >> 8U))
        found.push_back({FactKind::gpu, address.data(), vendor, numa_node});
    }
    for (hwloc_obj_t child = device->io_first_child; child != nullptr;
         child = child->next_sibling) {
      if (child->type != HWLOC_OBJ_OS_DEVICE) continue;
      const bool slingshot = std::string_view(child->name).starts_with("hsn");
      if (slingshot || child->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS)
        found.push_back({FactKind::card, child->name, address.data(), numa_node});
    }
  }
  return found;
}

}  // namespace gmd::inline system
