// The parts of the text report about nodes and speed.
#include "model/formatted.h"
#include "report/text.h"
#include "report/timings.h"
#include "report/tuning_table.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kColumnWidth = 23;

std::string cell_of(const Timing& timing) {
  const auto median = static_cast<double>(std::max<std::size_t>(timing.median, 1));
  const double spread =
      50 * static_cast<double>(timing.upper_quartile - timing.lower_quartile) / median;
  return formatted("{:8.{}f} {:3.0f}% {:7.2f}", microseconds_of(timing), median < 1e6 ? 2 : 0,
                   spread, gigabytes_per_second(timing));
}

void render_timings(Terminal& out, const BenchScope& scope) {
  const auto [columns, sizes] = axes_of(scope);
  out.put(scope.scope == Scope::within_node ? "Within a node" : "Between nodes", Tone::strong)
      .end_line();
  out.pad(9);
  for (const Buffers buffers : columns)
    out.put(formatted("{:>{}}", name_of(buffers), kColumnWidth), Tone::strong);
  out.end_line().pad(9);
  for (std::size_t i = 0; i < columns.size(); ++i)
    out.put(formatted("{:>{}}", "us  +/-    GB/s", kColumnWidth), Tone::faint);
  out.end_line();
  for (const std::size_t bytes : sizes) {
    out.put(formatted("{:>9}", format_bytes(bytes)));
    for (const Buffers buffers : columns) {
      const Timing* timing = scope.find(buffers, bytes);
      out.put(formatted("{:>{}}", timing != nullptr ? cell_of(*timing) : "", kColumnWidth));
    }
    out.end_line();
  }
  if (scope.wins_from) out.put("  " + describe_win(*scope.wins_from), Tone::good).end_line();
  if (scope.ceiling) out.flow(describe_ceiling(scope), 2).end_line();
  out.gap();
}

void render_table(Terminal& out, const std::vector<Words>& rows) {
  constexpr std::size_t kTextColumns = 3;
  std::vector<std::size_t> widths(rows.front().size());
  for (const Words& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Words& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      out.put(i < kTextColumns ? formatted("  {:<{}}", row[i], widths[i])
                               : formatted(" {:>{}}", row[i], widths[i]),
              &row == &rows.front() ? Tone::faint : Tone::plain);
    }
    out.end_line();
  }
}

}  // namespace

void render_bench(Terminal& out, const Bench& bench) {
  for (const BenchScope& scope : bench.scopes) render_timings(out, scope);
  for (const std::string& note : notes_on(bench)) out.flow(note, 0).end_line();
  out.gap();
}

void render_tuning(Terminal& out, const Tuning& tuning) {
  for (const Scope scope : all_of<Scope>()) {
    const std::vector<Words> rows = tuning_table(tuning, scope);
    if (rows.empty()) continue;
    out.put(formatted("Settings {}, the best first", title_of(scope)), Tone::strong).end_line();
    render_table(out, rows);
    out.gap();
  }
  for (const TunedSet& set : tuning.sets) {
    if (!set.change.empty())
      out.put("  " + set.name + ':').flow(describe_change(set.change), 4, Tone::faint).end_line();
  }
  out.gap();
  for (const std::string& remark : tuning_remarks(tuning)) out.flow(remark, 0).end_line();
  out.gap().flow(tuning.conclusion, 0, Tone::good).gap();
}

void render_nodes(Terminal& out, const std::vector<NodeSummary>& nodes) {
  int total = 0;
  for (const NodeSummary& group : nodes) total += group.count;
  if (total < 2) return;
  const std::string& hosts = nodes.front().hosts;
  out.put(formatted("{} nodes", total), Tone::strong);
  out.flow(nodes.size() == 1 ? "alike:"
                             : formatted("of {} kinds; {} like", nodes.size(), nodes.front().count),
           2);
  out.flow(abbreviate(hosts), 2).end_line().gap();
}

void render_node_details(Terminal& out, const Run& run) {
  constexpr std::size_t kMostShown = 16;
  for (const NodeFact& fact : run.nodes.front().facts) {
    if (fact.is_setting() || fact.is_finding() || fact.kind == FactKind::library) continue;
    out.put(formatted("    {} {}: {}", name_of(fact.kind), fact.name, fact.value), Tone::faint);
    if (fact.numa_node >= 0) out.put(formatted(", NUMA node {}", fact.numa_node), Tone::faint);
    out.end_line();
  }
  for (std::size_t i = 0; i < std::min(run.placements.size(), kMostShown); ++i) {
    const Placement& rank = run.placements[i];
    out.flow(formatted("rank {} on {}: CPUs {}, device {}", rank.rank, rank.host, rank.cpus,
                       rank.device_uuid),
             4, Tone::faint)
        .end_line();
  }
}

}  // namespace gmd::inline report
