#include "diagnose/node_facts.h"

#include "diagnose/diagnose.h"

namespace gmd::inline diagnose {

bool is_launchers(std::string_view name) {
  return name.ends_with("_VISIBLE_DEVICES") ||
         starts_with_any(
             name, {"SLURM", "ZE_AFFINITY", "OMPI_MCA_plm", "OMPI_MCA_orte_", "LD_LIBRARY_PATH"});
}

NodeFact fact_of(const Library& library) {
  return {FactKind::library, std::string(file_name(library.name)),
          library.found() ? parent_of(library.path) : std::string(name_of(library.state))};
}

std::vector<NodeFact> describe_node(const Facts& facts) {
  const Node& node = facts.node;
  const Backend backend = facts.question.backends.at(0);
  std::vector<NodeFact> all{{FactKind::driver, "GPUs", std::to_string(node.count_gpus(backend))},
                            {FactKind::limit, "memlock",
                             node.memlock_bytes ? format_bytes(*node.memlock_bytes) : "unlimited"}};
  if (!node.nvidia_driver.empty()) all.push_back({FactKind::driver, "nvidia", node.nvidia_driver});
  if (const Setting* granted = find_setting(facts.settings, "SLURM_GPUS_ON_NODE"))
    all.push_back({FactKind::limit, "GPUs", granted->value});
  if (node.peer_memory) all.push_back({FactKind::driver, "peer memory", "loaded"});
  if (node.gdrdrv) all.push_back({FactKind::driver, "gdrdrv", "loaded"});
  if (facts.mpi) all.push_back({FactKind::library, facts.mpi->product, facts.mpi->version});
  if (facts.ucx) all.push_back({FactKind::library, "UCX", facts.ucx->version});
  for (const Library& library : facts.libraries) {
    if (library.role == Role::other && library.found()) continue;
    add_once(all, fact_of(library));
  }
  for (const Setting& setting : facts.settings) {
    if (!is_launchers(setting.name))
      all.push_back({setting.file.empty() ? FactKind::setting : FactKind::file_setting,
                     setting.name, setting.value});
  }
  for (const Finding& finding : make_diagnosis(facts).findings) {
    // A rank has no launcher, and has not had the user's PATH or program for certain.
    const bool misplaced = has(
        std::array{FindingId::program_uses_other_mpi, FindingId::cray_gtl_required}, finding.id);
    if (finding.severity == Severity::info || misplaced) continue;
    const std::string clue =
        finding.evidence.empty() ? "" : " (" + finding.evidence.front().text + ")";
    all.push_back({finding.severity == Severity::error ? FactKind::cause : FactKind::warning,
                   id_text(finding.id), finding.summary + clue});
  }
  std::sort(all.begin(), all.end());
  return all;
}

}  // namespace gmd::inline diagnose
