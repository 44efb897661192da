#include "inspect/allocation.h"

#include <set>

#include "model/host_list.h"

namespace gmd::inline inspect {
namespace {

/// "batch1 1 n1 42 n2 42". Under IBM's CSM the first is a launch node, where no rank runs.
Words lsf_hosts(const Environment& environment) {
  const Words words = split(environment.get("LSB_MCPU_HOSTS"), " ");
  const bool launch_node = environment.find("CSM_ALLOCATION_ID") != nullptr && words.size() > 2;
  Words hosts;
  for (std::size_t i = launch_node ? 2 : 0; i < words.size(); i += 2) hosts.push_back(words[i]);
  return hosts;
}

}  // namespace

void read_allocation(Node& node, const FileSystem& files, const Environment& environment) {
  const auto is_set = [&](const char* name) { return !environment.get(name).empty(); };
  Words hosts;
  // Flux comes first, since it can run inside another scheduler's job. Its system instance queues.
  if (is_set("FLUX_URI") && !contains(environment.get("FLUX_URI"), "/run/flux/")) {
    node.allocation = Scheduler::flux;  // its size is in no variable or file

  } else if (is_set("SLURM_JOB_ID") || is_set("SLURM_JOBID")) {
    node.allocation = Scheduler::slurm;
    hosts = expand_hosts(
        environment.get(is_set("SLURM_JOB_NODELIST") ? "SLURM_JOB_NODELIST" : "SLURM_NODELIST"));
  } else if (is_set("PBS_JOBID")) {
    node.allocation = Scheduler::pbs;
    hosts =
        split(files.read(environment.get("PBS_NODEFILE"), 64 * kMiB).text.value_or(""), " \t\r\n");
  } else if (is_set("LSB_JOBID")) {
    node.allocation = Scheduler::lsf;
    hosts = lsf_hosts(environment);
  }
  if (hosts.empty()) return;
  node.allocated_hosts = fold_hosts(hosts);
  node.allocated_nodes = static_cast<int>(std::set(hosts.begin(), hosts.end()).size());
}

}  // namespace gmd::inline inspect
