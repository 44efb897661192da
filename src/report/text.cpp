#include "report/text.h"

#include <utility>

#include "model/formatted.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kDetailColumn = 19;

Terminal& start_row(Terminal& out, Answer answer, std::string_view label) {
  return out.put("  ").mark(answer).put(" ").put(label).pad(kDetailColumn);
}

void render_link(Terminal& out, std::string_view label, const Link& link) {
  start_row(out, link.answer, label).flow(link.evidence.text, kDetailColumn);
  if (link.answer != Answer::yes || out.style.verbose)
    out.flow(place_of(link.evidence), kDetailColumn, Tone::faint);
  out.end_line();
}

/// The verdict's block has already given its summary, its evidence and its fix.
bool is_told(const Report& report, const Finding& finding) {
  if (!finding.is_reason || !finding.backend || !is_verdicts_fix(report, finding) ||
      !finding.fix.recipe.empty())
    return false;
  const BackendDiagnosis& backend = *backend_of(report, finding);
  return std::all_of(
      finding.evidence.begin(), finding.evidence.end(), [&](const EvidenceLine& evidence) {
        return evidence == backend.enabled.evidence || evidence == backend.transport.evidence;
      });
}

void render_backend(Terminal& out, const Report& report, const BackendDiagnosis& backend) {
  out.put(title_of(backend.backend), Tone::strong)
      .put("   ")
      .put(upper(name_of(backend.verdict)), tone_of(backend.verdict));
  out.put("   ").flow(describe_evidence(report, backend), 2).end_line();
  out.flow(backend.reason + '.', 2);
  for (const Finding& finding : report.diagnosis.findings) {
    if (finding.is_reason && finding.backend == backend.backend)
      out.flow("[" + id_text(finding.id) + "]", 2, Tone::faint);
  }
  out.end_line();
  if (const std::string failures = describe_failures(backend); !failures.empty())
    out.flow(failures, 2).end_line();
  render_link(out, "built", backend.built);
  if (backend.built.answer != Answer::no) render_link(out, "enabled", backend.enabled);
  if (backend.built.answer != Answer::no || backend.transport.answer == Answer::yes)
    render_link(out, "transport", backend.transport);
  for (const Scope scope : all_of<Scope>()) {
    start_row(out, answer_of(backend.in(scope).verdict), title_of(scope))
        .flow(describe_scope(backend, scope), kDetailColumn)
        .end_line();
    if (const auto route = describe_route(backend, scope))
      render_link(out, route_label(scope), *route);
  }
  if (report.facts.node.count_gpus(backend.backend) > 0 || out.style.verbose)
    render_link(out, "usable here", backend.usable_here);
  out.gap();
}

void render_fix(Terminal& out, const Facts& facts, const BackendDiagnosis& backend) {
  if (!backend.fix) return;
  const SettingsFix& fix = *backend.fix;
  out.put(formatted("Fix for {}", title_of(backend.backend)), Tone::good)
      .put(formatted(", {}:", describe_proof(fix)))
      .end_line();
  render_change(out, fix.change);
  if (const Substitute* other = facts.substitute_for(backend.backend))
    out.flow(formatted("Programs then load {}. Start them with its launcher.", other->title), 2)
        .end_line();
  if (const std::string rest = describe_leftovers(fix); !rest.empty()) out.flow(rest, 2).end_line();
  out.gap();
}

bool repeats_recipe(const Report& report, const Finding& finding) {
  return &finding != find_first(report.diagnosis.findings, [&](const Finding& one) {
    return one.fix.recipe == finding.fix.recipe;
  });
}

void render_finding(Terminal& out, const Report& report, const Finding& finding) {
  out.put(name_of(finding.severity), tone_of(finding.severity)).put(": ");
  out.flow(finding.summary, 2).flow("[" + id_text(finding.id) + "]", 2, Tone::faint).end_line();
  const std::size_t shown = out.style.verbose ? finding.evidence.size()
                                              : std::min<std::size_t>(finding.evidence.size(), 4);
  std::string last_detail;
  for (std::size_t i = 0; i < shown; ++i) {
    std::string text = finding.evidence[i].text;
    const std::size_t colon = std::min(text.find("memory: "), text.size());
    if (std::exchange(last_detail, text.substr(colon)) == text.substr(colon) && colon < text.size())
      text = text.substr(0, colon) + "memory: the same";
    out.flow(text, 4).flow(place_of(finding.evidence[i]), 4, Tone::faint).end_line();
  }
  const bool shown_above = is_verdicts_fix(report, finding);
  if (!shown_above || !finding.fix.recipe.empty()) out.flow(finding.fix.text, 2).end_line();
  if (!shown_above) render_change(out, finding.fix.change);
  const bool repeats = !finding.fix.recipe.empty() && repeats_recipe(report, finding);
  if (repeats) out.flow("The commands above do that too.", 2).end_line();
  for (const std::string& line : repeats ? Words{} : finding.fix.recipe)
    out.put("    ").put(line, Tone::strong).end_line();
  out.gap();
}

void render_header(Terminal& out, const Report& report) {
  const Facts& facts = report.facts;
  if (!facts.mpi) return;
  out.put(title_of(facts), Tone::strong).put("   ").put(facts.mpi->prefix).end_line();
  if (facts.program) out.put("as loaded by ").put(facts.program->path).end_line();
  out.gap();
}

}  // namespace

void render_change(Terminal& out, const Change& change) {
  for (const std::string& line : shell_lines(change))
    out.put("  ").put(line, Tone::strong).end_line();
}

std::string render_text(const Report& report, TerminalStyle style) {
  if (report.diagnosis.job) return render_job(report, style);
  Terminal out(style);
  const auto& findings = report.diagnosis.findings;
  const auto heads_report = [](const Finding& finding) {
    return finding.id == FindingId::gpu_not_usable ||
           finding.id == FindingId::mpi_wrapper_not_resolved;
  };
  for (const Finding& finding : findings) {
    if (heads_report(finding)) render_finding(out, report, finding);
  }
  render_header(out, report);
  render_nodes(out, report.diagnosis.nodes);
  for (const BackendDiagnosis& backend : report.diagnosis.backends) {
    if (!backend.asked || !report.facts.mpi) continue;
    render_backend(out, report, backend);
    render_fix(out, report.facts, backend);
  }
  for (const Bench& bench : report.diagnosis.bench) render_bench(out, bench);
  Words notes;
  for (const Finding& finding : findings) {
    const bool is_minor = finding.severity == Severity::info ||
                          (report.diagnosis.tuning && finding.severity == Severity::warning);
    if (is_minor && !style.verbose) {
      add_once(notes, id_text(finding.id));
    } else if (!heads_report(finding) && (style.verbose || !is_told(report, finding))) {
      render_finding(out, report, finding);
    }
  }
  if (report.diagnosis.tuning) render_tuning(out, *report.diagnosis.tuning);
  if (!notes.empty())
    out.put("notes:", Tone::faint).flow(join(notes, ", "), 2, Tone::faint).end_line();
  if (style.verbose) {
    render_details(out, report);
  } else if (!findings.empty()) {
    out.put("More: -v, or gpu-mpi-doctor explain ID", Tone::faint).end_line();
  }
  return out.text();
}

}  // namespace gmd::inline report
