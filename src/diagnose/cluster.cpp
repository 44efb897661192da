#include "diagnose/cluster.h"

#include <set>

#include "diagnose/blame.h"
#include "diagnose/node_facts.h"
#include "model/host_list.h"

namespace gmd::inline diagnose {
namespace {

constexpr std::size_t kMostGroupsTold = 4;

bool is_setting(const NodeFact& fact) {
  return fact.kind == FactKind::setting || fact.kind == FactKind::file_setting;
}

bool is_finding(const NodeFact& fact) { return fact.kind >= FactKind::cause; }

const NodeFact* find_fact(const NodeGroup& group, FactKind kind, const std::string& name) {
  const auto found =
      std::find_if(group.facts.begin(), group.facts.end(),
                   [&](const NodeFact& fact) { return fact.kind == kind && fact.name == name; });
  return found != group.facts.end() ? &*found : nullptr;
}

std::string value_of(const NodeFact* fact) {
  if (fact == nullptr) return "none";
  return fact->numa_node < 0 ? fact->value
                             : fmt::format("{} on NUMA node {}", fact->value, fact->numa_node);
}

/// Settings first, then what is missing. A missing library takes all that it needs with it.
Words differences(const NodeGroup& odd, const NodeGroup& usual) {
  std::multimap<int, std::string> lines;
  const auto add = [&](const NodeFact& fact, const NodeFact* here, const NodeFact* there) {
    const bool follows = fact.kind == FactKind::library && (here == nullptr || there == nullptr);
    const int order = is_setting(fact) ? 0 : follows ? 3 : is_finding(fact) ? 2 : 1;
    lines.emplace(order, is_finding(fact)
                             ? (here != nullptr ? fact.value : "no " + fact.name)
                             : fmt::format("{} {}: {} (elsewhere {})", name_of(fact.kind),
                                           fact.name, value_of(here), value_of(there)));
  };
  for (const NodeFact& fact : odd.facts) {
    const NodeFact* other = find_fact(usual, fact.kind, fact.name);
    if (other == nullptr || *other != fact) add(fact, &fact, other);
  }
  for (const NodeFact& fact : usual.facts) {
    if (find_fact(odd, fact.kind, fact.name) == nullptr) add(fact, nullptr, &fact);
  }
  Words ordered;
  for (const auto& [order, line] : lines) ordered.push_back(line);
  return ordered;
}

std::vector<Clue> as_clues(const NodeSummary& nodes) {
  std::vector<Clue> clues;
  for (const std::string& line : nodes.differences) clues.push_back({nodes.hosts + ": " + line});
  return clues;
}

bool misses_search_path(const Facts& facts, const NodeGroup& group) {
  return std::any_of(facts.libraries.begin(), facts.libraries.end(), [&](const Library& library) {
    const NodeFact here = fact_of(library);
    const NodeFact* there = find_fact(group, here.kind, here.name);
    return library.via == Via::ld_library_path && there != nullptr && *there != here;
  });
}

/// Another value of a variable was put there on purpose, as by a wrapper.
Words hosts_without(const Facts& facts, const Run& run, const std::string& name) {
  Words hosts;
  for (const NodeGroup& group : run.nodes) {
    const bool was_examined = find_fact(group, FactKind::limit, "memlock") != nullptr;
    const bool lacks =
        name == "LD_LIBRARY_PATH"
            ? misses_search_path(facts, group)
            : !is_launchers(name) && find_fact(group, FactKind::setting, name) == nullptr;
    if (was_examined && lacks) append(hosts, group.hosts);
  }
  return hosts;
}

void add_unforwarded(Findings& found, const Facts& facts, const Run& run) {
  Finding finding{
      .id = FindingId::setting_not_forwarded,
      .fix = {"Pass each on: -x NAME for Open MPI, -genvall for Hydra, --export=ALL for srun."}};
  Words hosts;
  const Words names = unforwarded_settings(facts, run.backend);
  for (const std::string& name : names) {
    const Setting& setting = *find_setting(facts.settings, name);
    append(hosts, hosts_without(facts, run, name));
    finding.evidence.push_back(clue_of(setting));
    if (facts.launcher.kind == LauncherKind::openmpi)
      append(finding.fix.change.launcher_args, {"-x", name});
  }
  finding.hosts = fold_hosts(hosts);
  finding.summary = fmt::format("Ranks on {} do not get this shell's {}", abbreviate(finding.hosts),
                                join(names, ", "));
  if (!names.empty()) found.push_back(finding);
}

/// The findings of the nodes' own files, each once, with all the nodes that have it.
void add_remote_findings(ClusterFindings& found, const Run& run) {
  std::map<NodeFact, Words> holders;
  for (const NodeGroup& group : run.nodes) {
    for (const NodeFact& fact : group.facts) {
      if (is_finding(fact)) append(holders[fact], group.hosts);
    }
  }
  for (const auto& [fact, hosts] : holders) {
    const auto id = parse_enum<FindingId>(fact.name);
    // Ranks have tried their device, which says more than the files.
    if (!id || id == FindingId::gpu_not_usable || id == FindingId::libcuda_not_found) continue;
    (fact.kind == FactKind::cause ? found.causes : found.notes)
        .push_back(
            {.id = *id,
             .summary = fmt::format("On {}: {}", abbreviate(fold_hosts(hosts)), fact.value),
             .fix = {"gpu-mpi-doctor --depth files, run there, gives the evidence and the fix."},
             .hosts = fold_hosts(hosts)});
  }
}

void add_short_job(Findings& found, const Facts& facts, const Run& run) {
  const Words ranks = run.rank_hosts();
  const auto hosts = static_cast<int>(std::set(ranks.begin(), ranks.end()).size());
  const int asked = facts.launcher.given ? facts.question.nodes : facts.node_count();
  if (facts.node.allocation == Scheduler::flux && !facts.launcher.given &&
      facts.question.nodes == 0) {
    return found.push_back(
        {.id = FindingId::fewer_nodes_than_asked,
         .summary = "One node was tested, since Flux does not say how many it has",
         .fix = {"Give --nodes $(flux getattr size)."}});
  }
  if (!formed_one_job(run) || hosts >= asked) return;
  found.push_back(
      {.id = FindingId::fewer_nodes_than_asked,
       .summary = fmt::format("The job ran on {} of the {} nodes asked for", hosts, asked),
       .evidence = {{abbreviate(fold_hosts(ranks))}},
       .fix = {"Run inside an allocation, or name the hosts in --launcher."}});
}

}  // namespace

bool spans_nodes(const Facts& facts) {
  const Run* run = describing_run(facts);
  return run != nullptr &&
         (run->nodes.size() > 1 || run->nodes.front().hosts != Words{facts.node.host});
}

std::vector<NodeSummary> summarise_nodes(const Run& run) {
  std::vector<NodeSummary> summaries;
  for (const NodeGroup& group : run.nodes) {
    summaries.push_back({fold_hosts(group.hosts), static_cast<int>(group.hosts.size()),
                         differences(group, run.nodes.front())});
  }
  return summaries;
}

Words unforwarded_settings(const Facts& facts, Backend backend) {
  Words names;
  const Run* run = spans_nodes(facts) ? describing_run(facts, backend) : nullptr;
  for (const Setting& setting : run != nullptr ? facts.settings : Settings{}) {
    if (setting.source == SettingSource::environment && !setting.value.empty() &&
        !hosts_without(facts, *run, setting.name).empty())
      names.push_back(setting.name);
  }
  return names;
}

ClusterFindings cluster_findings(const Facts& facts, Backend backend, const Transfers& transfers) {
  ClusterFindings found;
  const Run* run = describing_run(facts, backend);
  if (run == nullptr) return found;
  const std::vector<NodeSummary> nodes = summarise_nodes(*run);
  if (const auto blame = find_blame(transfers)) {
    Finding finding{.id = FindingId::node_at_fault,
                    .summary = fmt::format("The trouble starts on {}: {}",
                                           abbreviate(fold_hosts(blame->hosts)), blame->what),
                    .fix = {"Repair the node, or leave it out of the job, and test again."},
                    .hosts = fold_hosts(blame->hosts)};
    // With two nodes, either can be the one that is listed as differing.
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      if (nodes.size() == 2 || has(run->nodes[i].hosts, blame->hosts.front()))
        append(finding.evidence, as_clues(nodes[i]));
    }
    found.causes.push_back(finding);
  }
  if (nodes.size() > 1 && (found.causes.empty() || nodes.size() > 2)) {
    Finding finding{.id = FindingId::nodes_differ,
                    .summary = fmt::format("The nodes are of {} kinds; most are like {}",
                                           nodes.size(), abbreviate(nodes.front().hosts)),
                    .fix = {"Make them alike, or test each kind by itself."}};
    for (std::size_t i = 1; i < std::min(nodes.size(), kMostGroupsTold + 1); ++i)
      append(finding.evidence, as_clues(nodes[i]));
    found.notes.push_back(finding);
  }
  add_unforwarded(found.notes, facts, *run);
  add_remote_findings(found, *run);
  add_short_job(found.notes, facts, *run);
  return found;
}

}  // namespace gmd::inline diagnose
