#include "examine/rank.h"

#include "inspect/inspect.h"
#include "inspect/node.h"
#include "model/errors.h"
#include "runner/launch_line.h"
#include "runner/probe_command.h"
#include "system/process.h"
#include "system/topology.h"

namespace gmd::inline examine {
namespace {

/// Where the program is at hand, the probe gets the MPI that it would load on this node, which need
/// not be the one that it loads where the tool was started.
void examine_node(Orders& orders, Environment& environment, const Resources& resources) {
  const bool has_program = FileSystem().is_file(orders.program);
  const Question question{.depth = Depth::files, .backends = {orders.backend}};
  const Target target{question, has_program && !orders.activate ? "" : orders.library,
                      has_program ? orders.program : ""};
  const std::string name(file_name(orders.library));
  try {
    const Facts facts = collect_facts(target, environment, resources);
    if (orders.activate) environment.apply(facts.activation);
    if (has_program && facts.mpi) order_libraries(orders, facts);
    if (has_program && !facts.mpi)
      std::tie(orders.library, orders.preloads, orders.runtimes) =
          std::tuple(name, Words{}, Words{});
    if (!orders.steps.empty() && orders.local_rank == 0) orders.facts = describe_node(facts);
  } catch (const InputError&) {
    orders.facts = {{FactKind::library, name, "missing"}};
  }
}

void choose_driver(Orders& orders, const Resources& resources) {
  const FileSystem files;
  orders.stand_ins = resources.emulated_driver(orders.backend);
  const bool may_emulate =
      orders.gpus == 0 && !orders.stand_ins.empty() && orders.device == DeviceMode::automatic;
  orders.driver = may_emulate ? DriverChoice::installed_or_emulated : DriverChoice::installed;
  if (orders.device == DeviceMode::emulated) orders.driver = DriverChoice::emulated;
  if (orders.backend == Backend::rocm)
    orders.stand_ins.push_back(resources.emulated_hip_of_probe());
  for (const std::string& real : orders.runtimes) {
    // Never one that this node lacks.
    if (files.is_file(real)) append(orders.stand_ins, resources.emulated_runtime(file_name(real)));
  }
  if (!files.is_file(orders.linked_driver)) orders.linked_driver.clear();
  orders.zeroed_if_emulated = cpu_copy_limits(orders.backend);
}

void read_environment(Orders& orders, const Environment& environment) {
  orders.local_rank = local_rank(environment);
  orders.may_allocate_early = true;
  for (const Names* names : all_names()) {
    const std::string& hook = names->early_allocation_aborts_with;
    if (!hook.empty() && contains(environment.get("LD_PRELOAD"), hook))
      orders.may_allocate_early = false;
  }
  for (const LauncherType& type : launcher_types()) {
    const auto& [variable, start] = type.leftover;
    const std::string path = environment.get(variable);
    if (!path.empty() && path.starts_with(start) && path.rfind('/') < start.size())
      orders.launcher_files.push_back(path);
  }
}

}  // namespace

void run_as_rank(const Words& arguments, const Environment& given, Resources resources) {
  Orders orders;
  try {
    orders = read_orders(arguments);
  } catch (const std::logic_error&) {
    throw InputError(std::string(kRankCommand) + " is for the tool's own use");
  }
  if (!FileSystem().is_executable(resources.probe())) resources.directory = orders.resources;
  Environment environment = without_lent_driver(given, resources);
  read_environment(orders, environment);
  const Node node{.gpus = find_gpus(FileSystem())};
  orders.gpus = node.count_gpus(orders.backend);
  for (const Gpu& gpu : node.gpus) {
    if (gpu.integrated) orders.integrated_gpus.push_back(gpu.address);
  }
  if (orders.purpose != Purpose::ucx_query) examine_node(orders, environment, resources);
  if (!orders.steps.empty()) {
    const Topology topology(!orders.facts.empty() &&
                            (!node.gpus.empty() || given.find("HWLOC_THISSYSTEM") != nullptr));
    orders.cpus = topology.cpus();
    orders.numa_nodes = topology.numa_nodes();
    append(orders.facts, topology.devices());
  }
  for (NodeFact& fact : orders.facts) fact.value = fact.value.substr(0, 500);
  choose_driver(orders, resources);
  for (const std::string& one :
       rank_from_launcher(environment) == 0 ? orders.first_rank_sets : Words{})
    environment.set(one.substr(0, one.find('=')), one.substr(one.find('=') + 1));
  Words command{resources.probe()};
  append(command, write_orders(orders));
  become(command, environment);
}

}  // namespace gmd::inline examine
