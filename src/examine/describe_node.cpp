#include "diagnose/diagnose.h"
#include "diagnose/observe/nodes.h"
#include "examine/rank.h"
#include "rules/descriptors.h"

namespace gmd::inline examine {

std::vector<NodeFact> describe_node(const Facts& facts) {
  const Node& node = facts.node;
  const Backend backend = facts.question.backends.at(0);
  std::vector<NodeFact> all{{FactKind::driver, "GPUs", std::to_string(node.count_gpus(backend))},
                            {FactKind::limit, "memlock",
                             node.memlock_bytes ? format_bytes(*node.memlock_bytes) : "unlimited"}};
  if (!node.nvidia_driver.empty()) all.push_back({FactKind::driver, "nvidia", node.nvidia_driver});
  for (const LauncherType& type : launcher_types()) {
    if (const Setting* granted = find_setting(facts.settings, type.granted_gpus_variable))
      all.push_back({FactKind::limit, "GPUs", granted->value});
  }
  if (node.peer_memory) all.push_back({FactKind::driver, "peer memory", "loaded"});
  if (node.gdrdrv) all.push_back({FactKind::driver, "gdrdrv", "loaded"});
  if (facts.mpi) all.push_back({FactKind::library, facts.mpi->product, facts.mpi->version});
  if (facts.ucx) all.push_back({FactKind::library, "UCX", facts.ucx->version});
  for (const Library& library : facts.libraries) {
    if (library.role == Role::other && library.found()) continue;
    add_once(all, fact_of(library));
  }
  for (const Setting& setting : facts.settings) {
    if (!is_set_by_launchers(setting.name))
      all.push_back({setting.file.empty() ? FactKind::setting : FactKind::file_setting,
                     setting.name, setting.value});
  }
  for (const Finding& finding : make_diagnosis(facts).findings) {
    // Launchers give ranks parameters of their own, and the transfers show the route.
    if (finding.severity == Severity::info || finding.depends_on_program ||
        finding.id == FindingId::setting_effect_unknown ||
        finding.id == FindingId::staged_through_host)
      continue;
    const std::string evidence =
        finding.evidence.empty() ? "" : " (" + finding.evidence.front().text + ")";
    all.push_back({finding.severity == Severity::error ? FactKind::cause : FactKind::warning,
                   id_text(finding.id), finding.summary + evidence});
  }
  std::sort(all.begin(), all.end());
  return all;
}

}  // namespace gmd::inline examine
