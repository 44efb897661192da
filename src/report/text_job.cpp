// The report of `run`: how the job ended, why, and each call site that passed GPU memory.
#include "model/formatted.h"
#include "report/text.h"

namespace gmd::inline report {
namespace {

constexpr std::size_t kMostFindings = 10;
constexpr std::size_t kMostPlaces = 12;
constexpr std::size_t kMostCalls = 30;

void render_rest(Terminal& out, std::size_t all, std::size_t shown) {
  if (all > shown)
    out.put(formatted("  and {} more, which -v shows", all - shown), Tone::faint).end_line();
}

std::size_t how_many(const Terminal& out, std::size_t all, std::size_t most) {
  return out.style.verbose ? all : std::min(all, most);
}

void render_job_finding(Terminal& out, const Finding& finding) {
  out.put("  ").put(name_of(finding.severity), tone_of(finding.severity)).put(":");
  out.flow(finding.summary + '.', 2).end_line();
  for (std::size_t i = 0; i < how_many(out, finding.evidence.size(), 4); ++i) {
    const EvidenceLine& evidence = finding.evidence[i];
    out.flow(evidence.text, 4).flow(place_of(evidence), 4, Tone::faint).end_line();
  }
  out.flow("Fix: " + finding.fix.text, 2)
      .flow("[" + id_text(finding.id) + "]", 2, Tone::faint)
      .end_line();
  Words lines = shell_lines(finding.fix.change);
  append(lines, finding.fix.recipe);
  for (const std::string& line : lines) out.put("    ").put(line, Tone::strong).end_line();
  out.gap();
}

void render_calls(Terminal& out, const Report& report) {
  std::vector<CallResult> calls = report.diagnosis.calls;
  if (calls.empty()) return;
  const std::size_t shown = how_many(out, calls.size(), kMostCalls);
  if (shown < calls.size()) std::ranges::stable_sort(calls, {}, &CallResult::result);
  std::vector<Words> rows;
  std::vector<std::size_t> widths;
  for (std::size_t i = 0; i < shown; ++i) {
    rows.push_back(cells_of(report, calls[i]));
    widths.resize(rows.back().size());
    for (std::size_t cell = 0; cell < widths.size(); ++cell)
      widths[cell] = std::max(widths[cell], rows.back()[cell].size());
  }
  out.put("GPU buffers passed to MPI", Tone::strong).end_line();
  for (std::size_t i = 0; i < shown; ++i) {
    out.put("  ").mark(answer_of(calls[i].result, Verdict::yes));
    for (std::size_t cell = 0, column = 4; cell < widths.size(); column += widths[cell++] + 2) {
      if (!rows[i][cell].empty()) out.pad(column).put(rows[i][cell]);
    }
    out.end_line();
  }
  render_rest(out, calls.size(), shown);
  if (std::ranges::count(calls, Result::inconclusive, &CallResult::result) > 0)
    out.flow("? means that the call did not complete, or that nothing shows that it is sound.", 2,
             Tone::faint)
        .end_line();
  out.gap();
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (auto end = std::ssize(digits) - 3; end > 0; end -= 3)
    digits.insert(static_cast<std::size_t>(end), ",");
  return digits;
}

}  // namespace

Words cells_of(const Report& report, const CallResult& call) {
  Words kinds{std::string(name_of(call.memory))};
  for (const Memory memory : call.other_memory) kinds.emplace_back(name_of(memory));
  const bool is_even = call.count * call.ranks.size() == call.total;
  const bool is_everywhere =
      report.facts.watch && call.ranks.size() == report.facts.watch->ranks.size();
  return {call.site.name,
          call.site.place.title(),
          formatted("{}{} call{}", is_even ? "" : "up to ", with_commas(call.count),
                    call.count == 1 ? "" : "s"),
          call.max_bytes == 0 ? ""
          : call.min_bytes == call.max_bytes
              ? format_bytes(call.max_bytes)
              : format_bytes(call.min_bytes) + " to " + format_bytes(call.max_bytes),
          join(kinds, ", "),
          is_everywhere ? "" : abbreviate(describe_ranks(call.ranks), 40)};
}

std::string render_job(const Report& report, TerminalStyle style) {
  Terminal out(style);
  const auto& [headline, whereabouts, limits, copies] = report.diagnosis.job.value();
  const auto& findings = report.diagnosis.findings;
  out.put(headline, Tone::strong).end_line().gap();
  const std::size_t shown = how_many(out, findings.size(), kMostFindings);
  for (std::size_t i = 0; i < shown; ++i) render_job_finding(out, findings[i]);
  render_rest(out, findings.size(), shown);
  if (!whereabouts.empty()) {
    out.put("Where the ranks were", Tone::strong).end_line();
    const std::size_t places = how_many(out, whereabouts.size(), kMostPlaces);
    for (std::size_t i = 0; i < places; ++i) out.put(" ").flow(whereabouts[i], 2).end_line();
    render_rest(out, whereabouts.size(), places);
    out.gap();
  }
  render_calls(out, report);
  if (!copies.empty()) out.flow(copies, 0).end_line();
  for (const std::string& limit : limits) out.flow(limit, 0).end_line();
  if (style.verbose && report.facts.watch) {
    if (report.facts.mpi)
      out.put(title_of(report.facts) + "   " + report.facts.mpi->prefix).end_line();
    for (const Addition& addition : report.facts.watch->additions)
      out.put("added " + addition.what).flow('(' + addition.why + ')', 2, Tone::faint).end_line();
  } else if (!findings.empty()) {
    out.put("More: gpu-mpi-doctor explain ID", Tone::faint).end_line();
  }
  return out.text();
}

}  // namespace gmd::inline report
