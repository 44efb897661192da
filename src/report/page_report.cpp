// A report as a page: the answer and its fix first, then what a vendor would ask for.
#include <set>

#include "model/formatted.h"
#include "report/page.h"
#include "report/text.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kMostFindings = 40;
constexpr std::size_t kMostEvidenceLines = 12;

std::vector<Stage> stages_of(const Report& report, const BackendDiagnosis& backend) {
  const Facts& facts = report.facts;
  const auto stage = [&](std::string name, const char* question, const Link& link) {
    const bool applies = link_applies(report, backend, link);
    return Stage{std::move(name), question, applies ? std::optional(link.answer) : std::nullopt,
                 link.evidence};
  };
  const std::string library(file_name(at(facts.libraries, facts.mpi->library).path));
  return {{"Program",
           facts.program ? std::string(file_name(facts.program->path)) : "any program",
           Answer::yes,
           {"loads " + library}},
          stage("MPI", "built", backend.built),
          stage("Settings", "enabled", backend.enabled),
          stage("Transport", "GPU-aware", backend.transport),
          stage("Driver", "usable here", backend.usable_here)};
}

void compose_verdict(Page& page, const Report& report, const BackendDiagnosis& backend) {
  const Tone tone = tone_of(backend.verdict);
  page.section({plain(title_of(backend.backend)),
                {upper(name_of(backend.verdict)), tone},
                faint(describe_evidence(report, backend))},
               tone);
  page.paragraph({plain(backend.reason + '.')});
  page.chain(stages_of(report, backend));
  Table scopes{{"Transfers", "Verdict", "Evidence", "Result"}};
  for (const Scope scope : all_of<Scope>()) {
    const ScopeVerdict& verdict = backend.in(scope);
    scopes.rows.push_back({{plain(title_of(scope))},
                           {{std::string(name_of(verdict.verdict)), tone_of(verdict.verdict)}},
                           {plain(name_of(verdict.evidence))},
                           {plain(describe_scope(backend, scope))}});
  }
  page.table(scopes);
  for (const Scope scope : all_of<Scope>()) {
    if (const auto route = describe_route(backend, scope))
      page.paragraph({{std::string(route_label(scope)) + ':', tone_of(route->answer)},
                      plain(route->evidence.text + '.')});
  }
  if (!backend.fix) return;
  page.heading({plain("Fix"), faint(std::string(describe_proof(*backend.fix)))});
  page.code(shell_lines(backend.fix->change));
  if (const std::string rest = describe_leftovers(*backend.fix); !rest.empty())
    page.paragraph({plain(rest + '.')});
}

void compose_gates(Page& page, const std::vector<GateOutcome>& gates) {
  if (gates.empty()) return;
  page.section({plain("Gates")});
  Table table{{"Gate", "Outcome", "Why"}};
  for (const GateOutcome& gate : gates) {
    table.rows.push_back(
        {{literal(gate.option)},
         {{pick<std::string>(gate.met, {{Answer::no, "not met"}, {Answer::yes, "met"}},
                             "undecided"),
           tone_of(gate.met)}},
         {plain(join(gate.reasons, "; "))}});
  }
  page.table(table);
}

void compose_finding(Page& page, const Report& report, const Finding& finding) {
  page.heading({{std::string(name_of(finding.severity)), tone_of(finding.severity)},
                plain(abbreviate(finding.summary, 600))});
  std::vector<Line> quoted;
  for (const EvidenceLine& evidence : finding.evidence) {
    if (quoted.size() == kMostEvidenceLines) break;
    quoted.push_back({plain(abbreviate(evidence.text, 600)), literal(place_of(evidence))});
  }
  page.list(quoted);
  page.paragraph({plain(finding.fix.text)});
  Words lines = is_verdicts_fix(report, finding) ? Words{} : shell_lines(finding.fix.change);
  append(lines, finding.fix.recipe);
  page.code(lines);
  page.paragraph({faint("More:"), literal("gpu-mpi-doctor explain " + id_text(finding.id))});
}

void compose_findings(Page& page, const Report& report, const std::string& title, bool urgent) {
  std::size_t count = 0;
  for (const Finding& finding : report.diagnosis.findings) {
    if ((finding.id == FindingId::gpu_not_usable) != urgent) continue;
    if (count == 0) page.section({plain(title)}, urgent ? Tone::bad : Tone::plain);
    if (count++ < kMostFindings) compose_finding(page, report, finding);
  }
  if (count > kMostFindings)
    page.paragraph({faint(formatted("{} more are in the JSON report.", count - kMostFindings))});
}

Line cell_of(const OperationResult& one) {
  const std::string_view word =
      one.result == Result::host_access_only ? "host access" : name_of(one.result);
  return {{std::string(word), tone_of(one.result)},
          faint(one.route == Route::unknown ? "" : std::string(name_of(one.route)))};
}

void compose_operations(Page& page, const Report& report, const BackendDiagnosis& backend,
                        Scope scope) {
  std::map<std::pair<Memory, Operation>, std::map<std::size_t, const OperationResult*>> rows;
  std::set<std::size_t> sizes;
  std::map<std::string, Words> troubles;
  for (const OperationResult& one : backend.operations) {
    const bool is_control = one.step.memory == Memory::host &&
                            (one.result == Result::skipped || one.result == Result::pass);
    if (one.step.scope != scope || is_control) continue;
    rows[{one.step.memory, one.step.operation}][one.step.bytes] = &one;
    sizes.insert(one.step.bytes);
    if (one.result != Result::pass && !one.detail.empty())
      add_once(troubles[one.detail], std::string(name_of(one.step.operation)));
  }
  if (rows.empty()) return;
  page.section({plain(formatted("{} operations {}", title_of(backend.backend), title_of(scope))),
                faint(describe_evidence(report, backend))});
  Table table{.header = {"Operation", "Memory"}, .is_grid = true};
  for (const std::size_t bytes : sizes) table.header.push_back(format_bytes(bytes));
  for (const auto& [key, results] : rows) {
    std::vector<Line> row{{plain(name_of(key.second))}, {faint(std::string(name_of(key.first)))}};
    for (const std::size_t bytes : sizes)
      row.push_back(results.contains(bytes) ? cell_of(*results.at(bytes)) : Line{});
    table.rows.push_back(std::move(row));
  }
  page.table(table);
  std::vector<Line> notes;
  for (const auto& [detail, operations] : troubles)
    notes.push_back({plain(detail), faint('(' + join(operations, ", ") + ')')});
  page.list(notes);
}

void compose_job(Page& page, const Report& report) {
  const auto& [headline, whereabouts, limits, copies] = report.diagnosis.job.value();
  page.section({plain(headline)});
  std::vector<Line> places;
  for (const std::string& line : whereabouts) places.push_back({plain(line)});
  page.list(places);
  Table table{{"Result", "Call", "Place", "Count", "Size", "Memory", "Ranks"}};
  for (const CallResult& call : report.diagnosis.calls) {
    auto& row =
        table.rows.emplace_back(1, Line{{std::string(name_of(call.result)), tone_of(call.result)}});
    for (const std::string& cell : cells_of(report, call)) row.push_back({plain(cell)});
  }
  if (!table.rows.empty()) page.table(table);
  if (!copies.empty()) page.paragraph({plain(copies)});
  for (const std::string& limit : limits) page.paragraph({faint(limit)});
}

void compose_stack(Page& page, const Facts& facts) {
  page.section({plain("The stack")});
  Table table{{"Part", "Value"}};
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) table.rows.push_back({{plain(name)}, {literal(value)}});
  };
  if (facts.program) add("Program", facts.program->path);
  if (facts.mpi) add("MPI library", at(facts.libraries, facts.mpi->library).path);
  if (facts.mpi) add("Device", facts.mpi->device);
  if (facts.ucx) add("UCX", facts.ucx->version);
  add("Launcher", facts.launcher.given ? abbreviate(join_shell(facts.launcher.words), 600)
                                       : facts.launcher.path);
  add("Host", facts.node.host);
  add("Architecture", facts.node.machine);
  add("NVIDIA driver", facts.node.nvidia_driver);
  add("CUDA toolkit", facts.node.toolkit_cuda);
  add("ROCm toolkit", facts.node.toolkit_rocm);
  page.table(table);

  const auto fold = [&](const std::string& summary, const auto& draw) {
    Terminal out({.unicode = true, .verbose = true, .width = 110});
    draw(out);
    if (out.text().empty()) return;
    page.begin_details(summary);
    page.code(split(out.text(), "\n"));
    page.end_details();
  };
  if (!facts.settings.empty()) {
    Table settings{{"Setting", "Set by"}};
    for (const Setting& one : facts.settings)
      settings.rows.push_back({{literal(one.name + '=' + one.value)}, {faint(place_of(one))}});
    page.begin_details("Settings");
    page.table(settings);
    page.end_details();
  }
  fold("How the MPI was configured",
       [&](Terminal& out) { out.flow(facts.mpi ? facts.mpi->configure : "", 0); });
  fold("Libraries, and the rule that found each",
       [&](Terminal& out) { render_libraries(out, facts.libraries); });
  fold("What was run", [&](Terminal& out) {
    for (const Run& run : facts.runs) render_run(out, run);
  });
}

}  // namespace

void compose(Page& page, const GatedReport& gated) {
  const Report& report = gated.report;
  page.title(title_of(report.facts));
  if (report.facts.mpi) page.paragraph({literal(report.facts.mpi->prefix)});
  if (report.diagnosis.job) compose_job(page, report);
  compose_findings(page, report, "The GPU is not usable", true);
  for (const BackendDiagnosis& backend : report.diagnosis.backends) {
    if (backend.asked && report.facts.mpi) compose_verdict(page, report, backend);
  }
  compose_gates(page, gated.gates);
  if (report.diagnosis.tuning) compose_tuning(page, *report.diagnosis.tuning);
  compose_findings(page, report, "Findings", false);
  for (const Bench& bench : report.diagnosis.bench) compose_bench(page, bench);
  for (const BackendDiagnosis& backend : report.diagnosis.backends) {
    for (const Scope scope : all_of<Scope>()) compose_operations(page, report, backend, scope);
  }
  compose_nodes(page, report);
  compose_stack(page, report.facts);
}

}  // namespace gmd::inline report
