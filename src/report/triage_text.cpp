#include "report/triage_text.h"

#include "report/text.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kCausesOnScreen = 3;
constexpr std::size_t kLinesOnScreen = 3;

/// Lines that several causes share are shown once.
void render_lines(Terminal& out, const Cause& cause, std::vector<LogLine>& shown) {
  std::size_t count = 0;
  for (const LogLine& line : cause.lines) {
    if (!out.style.verbose && (holds_line(shown, line) || ++count > kLinesOnScreen)) continue;
    shown.push_back(line);
    const std::string file(out.style.verbose ? line.file : file_name(line.file));
    out.put("    ").put(file + ':' + std::to_string(line.line) + ": ", Tone::faint).put(line.text);
    if (line.count > 1) {
      out.put("  (" + std::to_string(line.count) + (line.count == kMostRepeats ? "+" : "") +
                  " like it)",
              Tone::faint);
    }
    out.end_line();
  }
}

void render_cause(Terminal& out, const Cause& cause, std::vector<LogLine>& shown) {
  if (cause.noise) {
    out.put("noise", Tone::faint);
  } else {
    out.put(name_of(cause.confidence),
            cause.confidence == Confidence::possible ? Tone::doubtful : Tone::bad);
    if (!cause.gpu_related) out.put(", not GPU-related", Tone::strong);
  }
  out.put(": ").flow(cause.summary, 2).flow("[" + cause.id + "]", 2, Tone::faint).end_line();
  render_lines(out, cause, shown);
  for (const EvidenceLine& evidence : cause.evidence)
    out.flow(evidence.text, 4).flow(place_of(evidence), 4, Tone::faint).end_line();
  out.put("  ").put("Fix:", Tone::good).flow(cause.fix.text, 2).end_line();
  render_change(out, cause.fix.change);
  for (const std::string& line : cause.fix.recipe)
    out.put("    ").put(line, Tone::strong).end_line();
  out.gap();
}

/// Empty where the first cause is the answer.
std::string headline(const Triage& triage) {
  if (triage.empty_input) return "The log is empty. MPI's errors are in the job's standard error.";
  if (triage.causes.empty() || triage.causes.front().noise) {
    return triage.stack.empty() ? "No known cause matches this log."
                                : "No known cause matches this log, or what is known of its MPI.";
  }
  if (triage.open_host_copy) {
    return std::string("The MPI seems to have taken a GPU buffer for host memory. ") +
           (triage.diagnosed ? "Its diagnosis shows no such fault, so look at the job's settings."
                             : "Several causes give this log: --mpi or --program can settle it.");
  }
  return triage.causes.front().confidence == Confidence::possible
             ? "The log does not settle the cause."
             : "";
}

}  // namespace

std::string render_text(const Triage& triage, TerminalStyle style) {
  Terminal out(style);
  out.flow(headline(triage), 0, Tone::strong).gap();
  std::vector<LogLine> shown;
  Words others;
  Words pages;
  for (std::size_t i = 0; i < triage.causes.size(); ++i) {
    const Cause& cause = triage.causes[i];
    const bool overshadowed = cause.confidence == Confidence::possible &&
                              triage.causes.front().confidence > Confidence::possible;
    if (!style.verbose && i > 0 && (i >= kCausesOnScreen || overshadowed || cause.noise)) {
      others.push_back(cause.id + (cause.noise ? " (noise)" : ""));
      continue;
    }
    render_cause(out, cause, shown);
    if (cause.has_page) pages.push_back(cause.id);
  }
  if (!others.empty())
    out.put("also, with -v:", Tone::faint).flow(join(others, ", "), 2, Tone::faint).end_line();
  if (!triage.stack.empty())
    out.put("considered:", Tone::faint).flow(join(triage.stack, ", "), 2, Tone::faint).end_line();
  out.put("More: gpu-mpi-doctor explain " + (pages.empty() ? "triage" : pages.front()), Tone::faint)
      .end_line();
  return out.text();
}

}  // namespace gmd::inline report
