#include "examine/rank.h"

#include "diagnose/node_facts.h"
#include "inspect/inspect.h"
#include "inspect/node.h"
#include "model/errors.h"
#include "runner/rank_orders.h"
#include "system/local_rank.h"
#include "system/topology.h"

namespace gmd::inline examine {
namespace {

/// Where the program is at hand, the probe gets the MPI that it would load on this node, which need
/// not be the one that it loads where the tool was started.
std::vector<NodeFact> examine_node(RankOrders& orders, Environment& environment,
                                   const Resources& resources) {
  const bool has_program = FileSystem().is_file(orders.program);
  const Question question{.depth = Depth::files, .backends = {orders.backend}};
  const Target target{question, has_program && !orders.activate ? "" : orders.stack.library,
                      has_program ? orders.program : ""};
  const std::string name(file_name(orders.stack.library));
  try {
    const Facts facts = collect_facts(target, environment, resources);
    if (orders.activate) environment.apply(facts.activation);
    if (has_program) orders.stack = facts.mpi ? stack_of(facts, orders.backend) : Stack{name};
    return orders.describe_node && local_rank() == 0 ? describe_node(facts)
                                                     : std::vector<NodeFact>{};
  } catch (const InputError&) {
    return {{FactKind::library, name, "missing"}};
  }
}

}  // namespace

void run_as_rank(const Words& arguments, const Environment& given, const Resources& resources) {
  RankOrders orders = read_rank_orders(arguments);
  Environment environment = without_lent_driver(given, resources);
  const Node node{.gpus = find_gpus(FileSystem())};
  RankSurroundings around{node.count_gpus(orders.backend)};
  for (const Gpu& gpu : node.gpus) {
    if (gpu.integrated) around.integrated.push_back(gpu.address);
  }
  if (!has(orders.probe_words, "ucx=1"))
    around.facts = examine_node(orders, environment, resources);
  if (orders.describe_node) {
    const bool describes = !around.facts.empty();
    const Topology topology(describes &&
                            (!node.gpus.empty() || given.find("HWLOC_THISSYSTEM") != nullptr));
    around.cpus = topology.cpus();
    around.numa_nodes = topology.numa_nodes();
    append(around.facts, topology.devices());
  }
  become_probe(orders, around, environment, resources);
}

}  // namespace gmd::inline examine
