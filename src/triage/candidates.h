// Causes that are still being weighed, and the two steps that weigh them.
#pragma once

#include "triage/known_stack.h"

namespace gmd::inline triage {

struct Candidate {
  Cause cause;
  Shows shows = Shows::failure;
  int weight = 0;
  bool from_stack = false;  ///< the MPI itself has this fault
};

using Candidates = std::vector<Candidate>;

/// One for each signature that fires, less those that only show the aftermath. Best first.
Candidates match_signatures(const Catalogue& catalogue, const LogMatches& matched);

/// Adds the MPI's own faults where they fit the log, and drops what they rule out. Best first.
Candidates settle(Candidates candidates, const KnownStack& stack, const Catalogue& catalogue,
                  bool job_failed);

inline bool is_firm(const Candidate& one) {
  return one.cause.confidence > Confidence::possible && !one.cause.noise;
}

inline bool is_host_copy(const Candidate& one) { return one.shows == Shows::host_copy; }

const Candidate* first_of(const Candidates& candidates, auto test) {
  const auto found = std::find_if(candidates.begin(), candidates.end(), test);
  return found != candidates.end() ? &*found : nullptr;
}

/// Ties stay in their order: that of the IDs, or of the diagnosis.
inline void rank(Candidates& candidates) {
  const auto key = [](const Candidate& one) {
    return std::tuple(!one.cause.noise, one.cause.confidence, one.from_stack, one.weight);
  };
  const auto before = [&](auto& left, auto& right) { return key(left) > key(right); };
  for (auto next = candidates.begin(); next != candidates.end(); ++next)
    std::rotate(std::upper_bound(candidates.begin(), next, *next, before), next, next + 1);
}

/// Each line once, and no more than fit on a screen.
inline void add_lines(Cause& cause, const std::vector<LogLine>& lines) {
  constexpr std::size_t kMostLines = 5;
  for (const LogLine& line : lines) {
    if (cause.lines.size() < kMostLines && !holds_line(cause.lines, line))
      cause.lines.push_back(line);
  }
}

}  // namespace gmd::inline triage
