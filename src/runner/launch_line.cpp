#include "runner/launch_line.h"

#include "model/errors.h"
#include "system/file_system.h"
#include "system/topology.h"

namespace gmd::inline runner {
namespace {

void add_flags(Launch& launch, const Words& flags, const std::string& why) {
  append(launch.words, flags);
  launch.additions.push_back({join(flags, " "), why});
}

void add_openmpi_flags(Launch& launch, const Facts& facts, const Launcher& launcher) {
  if (facts.node.root)
    add_flags(launch, {"--allow-run-as-root"}, "Open MPI refuses root without it");
  const bool allocated = facts.node.allocation != Scheduler::none;
  const bool one_node = facts.node_count() == 1;
  // An allocation can hold a single task, whatever the node has.
  if (allocated || !one_node || facts.ranks_per_node() > Topology(false).count_cores()) {
    add_flags(launch, {"--oversubscribe"}, "there may be fewer slots than ranks");
  }
  const bool has_agent = find_last(facts.settings, {"OMPI_MCA_plm", "OMPI_MCA_plm_rsh_agent",
                                                    "OMPI_MCA_orte_rsh_agent"}) != nullptr;
  if (launcher.needs_remote_shell && !allocated && !has_agent && one_node) {
    add_flags(launch, {"--mca", "plm", "isolated"}, "this Open MPI wants ssh even for one node");
  }
}

void add_srun_flags(Launch& launch, const Launcher& launcher) {
  if (!launcher.pmi.empty())
    add_flags(launch, {"--mpi=" + launcher.pmi}, "this MPI speaks that interface");
  add_flags(launch, {"--kill-on-bad-exit"}, "otherwise srun waits for ever after a crash");
  add_flags(launch, {"--overcommit"}, "the allocation may have one CPU on a node");
  // As a variable, because versions without the option ignore it.
  launch.add_variable("SLURM_OVERLAP", "1", "another step may hold the CPUs");
  for (const std::string name : {"SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_TRES"}) {
    if (launch.environment.find(name) == nullptr) continue;
    launch.environment.unset(name);
    launch.additions.push_back({"unset " + name, "srun refuses it beside --ntasks-per-node"});
  }
}

/// The same number of ranks on each node, with all of the node's GPUs.
Words job_shape(LauncherKind kind, const Facts& facts) {
  const std::string nodes = std::to_string(facts.node_count());
  const std::string each = std::to_string(facts.ranks_per_node());
  const std::string total = std::to_string(facts.node_count() * facts.ranks_per_node());
  const bool spread = facts.node_count() > 1 || facts.node.allocated_nodes > 1;
  switch (kind) {
    case LauncherKind::srun: return {"-N", nodes, "--ntasks-per-node=" + each, "-n", total};
    case LauncherKind::jsrun:
      return {"-n", nodes, "-r", "1", "-a", each, "-c", "ALL_CPUS", "-g", "ALL_GPUS"};
    case LauncherKind::lrun: return {"-N" + nodes, "-T" + each};
    case LauncherKind::pals: return {"-n", total, "--ppn", each};
    case LauncherKind::aprun: return {"-n", total, "-N", each};
    case LauncherKind::flux: return {"run", "-N", nodes, "--tasks-per-node=" + each, "--exclusive"};
    case LauncherKind::openmpi:
    case LauncherKind::hydra:
    case LauncherKind::other:
    case LauncherKind::none: break;
  }
  if (!spread) return {"-n", total};
  if (kind == LauncherKind::hydra) return {"-ppn", each, "-n", total};
  return {"--map-by", "ppr:" + each + ":node", "-n", total};
}

}  // namespace

void Launch::add_variable(const std::string& name, const std::string& value,
                          const std::string& why) {
  environment.set(name, value);
  additions.push_back({name + '=' + value, why});
}

void Launch::add_launcher_flags(const Launcher& launcher, const Words& flags) {
  const auto own = std::find_if(words.begin(), words.end(), [&](const std::string& word) {
    return file_name(word) == file_name(launcher.path);
  });
  words.insert(own != words.end() ? own + 1 : own, flags.begin(), flags.end());
}

Launch activated(const Facts& facts, const Environment& environment) {
  Launch launch{.environment = environment};
  for (const auto& [name, value] : facts.activation.env)
    launch.add_variable(name, value, "the prefix is not activated");
  return launch;
}

void lend_emulated_driver(Launch& launch, const Facts& facts, const Libraries& libraries,
                          int program, const Resources& resources) {
  const Library* driver = find_needed(libraries, program, [](const Library& library) {
    return library.role == Role::gpu_driver && !library.found();
  });
  const auto backend = driver != nullptr ? backend_of_library(driver->name) : std::nullopt;
  if (!backend ||
      contains(launch.environment.get("LD_LIBRARY_PATH"), resources.emulator_directory()))
    return;
  const DeviceMode mode = facts.question.device;
  if (mode == DeviceMode::real ||
      (mode == DeviceMode::automatic && facts.node.count_gpus(*backend) > 0))
    return;
  launch.add_variable(
      "LD_LIBRARY_PATH",
      launch.environment.appended("LD_LIBRARY_PATH", resources.emulator_directory()),
      std::string(file_name(at(libraries, program).path)) + " links " + driver->name +
          ", which this node lacks");
  launch.environment.set(kLentDriverVariable, "1");
}

void add_launcher(Launch& launch, const Facts& facts, const Launcher& launcher,
                  const Words& user_line, const Resources& resources, const std::string& scratch) {
  for (int index = 0; const Library& library : launcher.libraries) {
    if (library.role == Role::program)
      lend_emulated_driver(launch, facts, launcher.libraries, index, resources);
    ++index;
  }
  if (!user_line.empty()) {
    launch.words = user_line;
    launch.words[0] = FileSystem().which(user_line[0], launch.environment.get("PATH"));
    if (launch.words[0].empty())
      throw InputError("--launcher: " + user_line[0] + " is not a program that can be run");
    return;
  }
  launch.words = {launcher.path};
  if (launcher.kind == LauncherKind::openmpi) add_openmpi_flags(launch, facts, launcher);
  if (launcher.kind == LauncherKind::srun) add_srun_flags(launch, launcher);
  append(launch.words, job_shape(launcher.kind, facts));
  // Other nodes would not have the directory.
  if (!scratch.empty() && facts.node.allocation == Scheduler::none && facts.node_count() == 1) {
    launch.add_variable("TMPDIR", scratch, "so that a failed job leaves no files");
  }
}

}  // namespace gmd::inline runner
