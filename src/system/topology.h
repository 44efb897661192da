// This node's cores, NUMA nodes and PCI devices, through hwloc. Loading takes about 15 ms.
#pragma once

#include <memory>

#include "model/runs.h"

struct hwloc_topology;

namespace gmd::inline system {

class Topology {
 public:
  /// Finding devices costs far more on a large node.
  explicit Topology(bool with_devices);

  /// Those that this process may run on.
  [[nodiscard]] int count_cores() const;
  [[nodiscard]] std::string cpus() const;
  [[nodiscard]] std::string numa_nodes() const;

  /// GPUs by PCI address and RDMA cards by name, each with its NUMA node if it has just one.
  [[nodiscard]] std::vector<NodeFact> devices() const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
};

}  // namespace gmd::inline system
