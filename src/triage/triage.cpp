#include "triage/triage.h"

#include "triage/candidates.h"

namespace gmd::inline triage {
namespace {

/// The best candidate of each cause, with the lines of those that say the same.
std::vector<Cause> best_of_each(const Candidates& candidates) {
  std::vector<Cause> causes;
  for (const Candidate& candidate : candidates) {
    const auto known = std::find_if(causes.begin(), causes.end(), [&](const Cause& cause) {
      return cause.id == candidate.cause.id;
    });
    if (known == causes.end()) {
      causes.push_back(candidate.cause);
    } else if (known->summary == candidate.cause.summary) {
      add_lines(*known, candidate.cause.lines);
    }
  }
  return causes;
}

}  // namespace

Triage find_causes(const Catalogue& catalogue, const LogMatches& matched,
                   const std::optional<Report>& report) {
  KnownStack stack = report ? stack_of_report(*report) : KnownStack{};
  add_pasted_output(stack, catalogue, matched);
  const Candidates candidates = settle(match_signatures(catalogue, matched), stack, catalogue,
                                       matched.saw(NamedPattern::job_failed));
  return {.causes = best_of_each(candidates),
          .stack = stack.products,
          .empty_input = !matched.any_text,
          .diagnosed = report && report->facts.mpi,
          .open_host_copy = !candidates.empty() && is_host_copy(candidates.front()) &&
                            !is_firm(candidates.front()) &&
                            matched.saw(NamedPattern::device_fault)};
}

}  // namespace gmd::inline triage
