#include "report/text.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kVerdictColumn = 14;
constexpr std::size_t kEvidenceColumn = 23;
constexpr std::size_t kUsableColumn = 33;
constexpr std::size_t kReasonColumn = 41;

void render_installation(Terminal& out, const Installation& installation) {
  const Report& report = installation.report;
  if (report.facts.mpi) {
    out.put(title_of(report.facts), Tone::strong);
  } else {
    out.put("Broken", Tone::bad);
  }
  out.put("   ").put(installation.modules.empty() ? "" : "module load ", Tone::faint);
  out.put(installation.name).end_line();
  if (!installation.problem.empty()) out.flow(installation.problem, 2).end_line();
  if (out.style.verbose && report.facts.mpi)
    out.flow(at(report.facts.libraries, report.facts.mpi->library).path, 2, Tone::faint).end_line();
  if (!installation.aliases.empty())
    out.flow("also: " + join(installation.aliases, ", "), 2, Tone::faint).end_line();
  for (const BackendDiagnosis* backend : backends_in_survey(report)) {
    const Capability known = capability(report, *backend);
    // Most MPIs lack most backends, and the eye should go to the rest.
    const bool absent = backend->built.answer == Answer::no && known.verdict == Verdict::no;
    const Tone text = absent ? Tone::faint : Tone::plain;
    out.put("  ").put(title_of(backend->backend), text).pad(kVerdictColumn);
    out.put(name_of(known.verdict), absent ? text : tone_of(known.verdict));
    out.pad(kEvidenceColumn).put(name_of(known.evidence), text);
    out.pad(kUsableColumn).put(name_of(backend->usable_here.answer), text);
    out.pad(kReasonColumn).flow(brief_reason(report, *backend), kReasonColumn, text).end_line();
  }
  out.gap();
}

}  // namespace

std::string render_text(const Survey& survey, TerminalStyle style) {
  Terminal out(style);
  if (!survey.installations.empty()) {
    out.pad(kUsableColumn).put("USABLE", Tone::faint).end_line();
    out.put("  BACKEND", Tone::faint).pad(kVerdictColumn).put("VERDICT", Tone::faint);
    out.pad(kEvidenceColumn)
        .put("EVIDENCE", Tone::faint)
        .pad(kUsableColumn)
        .put("HERE", Tone::faint);
    out.pad(kReasonColumn).put("REASON", Tone::faint).end_line();
  }
  for (const Installation& installation : survey.installations)
    render_installation(out, installation);
  for (const std::string& problem : survey.problems)
    out.put("warning:", Tone::doubtful).flow(problem, 2).end_line();
  out.flow(describe_totals(survey), 0, Tone::strong).end_line();
  return out.text();
}

}  // namespace gmd::inline report
