// The parts of a page about nodes and speed.
#include "model/formatted.h"
#include "report/page.h"
#include "report/timings.h"
#include "report/tuning_table.h"
#include "report/wording.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kMostKinds = 12;
constexpr std::size_t kMostDrawn = 3;
constexpr std::size_t kMostRanks = 16;

std::vector<Locality> localities_of(const Run& run, const NodeGroup& group) {
  std::map<int, Locality> by_node;
  for (const NodeFact& fact : group.facts) {
    if (fact.kind == FactKind::gpu)
      by_node[fact.numa_node].gpus.push_back(fact.value + ' ' + fact.name);
    if (fact.kind == FactKind::card) by_node[fact.numa_node].cards.push_back(fact.name);
  }
  std::size_t ranks = 0;
  for (const Placement& rank : run.placements) {
    if (rank.host != group.hosts.front() || ranks++ >= kMostRanks) continue;
    by_node[to_number(rank.numa_nodes).value_or(-1)].ranks.push_back(
        formatted("rank {} on CPUs {}{}", rank.rank, rank.cpus,
                  rank.device_address.empty() ? "" : ", GPU " + rank.device_address));
  }
  std::vector<Locality> localities;
  for (auto& [number, locality] : by_node) {
    locality.title = number < 0 ? "No single NUMA node" : formatted("NUMA node {}", number);
    localities.push_back(std::move(locality));
  }
  return localities;
}

Table timings_of(const BenchScope& scope) {
  const auto [columns, sizes] = axes_of(scope);
  Table table{.header = {"Size"}, .is_grid = true};
  for (const Buffers buffers : columns) table.header.emplace_back(name_of(buffers));
  for (const std::size_t bytes : sizes) {
    std::vector<Line>& row = table.rows.emplace_back(1, Line{plain(format_bytes(bytes))});
    for (const Buffers buffers : columns) {
      Line& cell = row.emplace_back();
      if (const Timing* timing = scope.find(buffers, bytes))
        cell = {plain(formatted("{:.2f} µs", microseconds_of(*timing))),
                faint(formatted("{:.2f} GB/s", gigabytes_per_second(*timing)))};
    }
  }
  return table;
}

}  // namespace

void compose_nodes(Page& page, const Report& report) {
  const std::vector<NodeSummary>& kinds = report.diagnosis.nodes;
  if (kinds.empty()) return;
  page.section({plain("Nodes")});
  Table table{{"Hosts", "Count", "What sets them apart"}};
  for (std::size_t i = 0; i < std::min(kinds.size(), kMostKinds); ++i) {
    table.rows.push_back({{literal(abbreviate(kinds[i].hosts))},
                          {plain(std::to_string(kinds[i].count))},
                          {i == 0 ? faint(kinds.size() > 1 ? "the commonest kind" : "all alike")
                                  : plain(abbreviate(join(kinds[i].differences, "; "), 600))}});
  }
  page.table(table);
  if (kinds.size() > kMostKinds)
    page.paragraph(
        {faint(formatted("{} more kinds are in the JSON report.", kinds.size() - kMostKinds))});
  const Run* run = describing_run(report.facts);
  for (std::size_t i = 0; run != nullptr && i < std::min(run->nodes.size(), kMostDrawn); ++i) {
    const NodeGroup& group = run->nodes[i];
    if (group.hosts.empty()) continue;
    const std::vector<Locality> localities = localities_of(*run, group);
    if (localities.empty()) continue;
    page.heading({plain("Topology of"), literal(group.hosts.front())});
    page.topology(localities);
  }
}

void compose_tuning(Page& page, const Tuning& tuning) {
  page.section({plain(formatted("{} settings, the best first", title_of(tuning.backend)))});
  page.paragraph({plain(tuning.conclusion)});
  if (const TunedSet* winner = tuning.winner()) page.code(shell_lines(winner->change));
  if (tuning.timed) page.plot(tuning);
  for (const Scope scope : all_of<Scope>()) {
    const std::vector<Words> rows = tuning_table(tuning, scope);
    if (rows.empty()) continue;
    page.heading({plain(formatted("Messages {}", title_of(scope)))});
    Table table{.header = rows.front(), .is_grid = true};
    for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
      std::vector<Line>& cells = table.rows.emplace_back();
      for (const std::string& cell : *row) cells.push_back({plain(cell)});
    }
    page.table(table);
  }
  std::vector<Line> changes;
  for (const TunedSet& set : tuning.sets)
    changes.push_back({plain(set.name + ':'), literal(describe_change(set.change))});
  page.list(changes);
  for (const std::string& remark : tuning_remarks(tuning)) page.paragraph({faint(remark)});
}

void compose_bench(Page& page, const Bench& bench) {
  page.section({plain(formatted("{} speed", title_of(bench.backend))),
                faint("half the round trip, as medians")});
  for (const BenchScope& scope : bench.scopes) {
    if (scope.timings.empty()) continue;
    page.heading({plain(formatted("Messages {}", title_of(scope.scope)))});
    if (scope.wins_from) page.paragraph({plain(describe_win(*scope.wins_from))});
    if (scope.ceiling) page.paragraph({plain(describe_ceiling(scope))});
    page.plot(scope);
    page.begin_details("Timings");
    page.table(timings_of(scope));
    page.end_details();
  }
  for (const std::string& note : notes_on(bench)) page.paragraph({plain(note)});
}

}  // namespace gmd::inline report
