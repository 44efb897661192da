#include "triage/candidates.h"

namespace gmd::inline triage {
namespace {

bool fires(const Signature& signature, const LogMatches& matched) {
  const auto saw = [&](PatternIndex pattern) { return matched.lines[pattern].count > 0; };
  // Ranks die in other ways after the first, so one fault of the right kind is enough.
  const bool wrong_fault =
      matched.saw(NamedPattern::other_fault) && !matched.saw(NamedPattern::device_fault);
  if (signature.shows == Shows::host_copy && wrong_fault) return false;
  return saw(signature.pattern) && std::all_of(signature.with.begin(), signature.with.end(), saw) &&
         std::none_of(signature.without.begin(), signature.without.end(), saw);
}

Candidate candidate_of(const std::string& id, const KnownCause& known, const Signature& signature,
                       const LogMatches& matched) {
  Cause cause{.id = id,
              .confidence = signature.confidence,
              .gpu_related = known.gpu_related,
              .noise = known.noise,
              .summary = signature.summary.empty() ? known.summary : signature.summary,
              .fix = {signature.fix.empty() ? known.fix : signature.fix}};
  if (signature.shows == Shows::host_copy) {
    if (matched.saw(NamedPattern::device_fault)) {
      add_lines(cause, {matched.line_of(NamedPattern::device_fault)});
    } else {
      cause.confidence = Confidence::possible;
    }
  }
  add_lines(cause, {matched.lines[signature.pattern]});
  for (const PatternIndex pattern : signature.with) add_lines(cause, {matched.lines[pattern]});
  return {cause, signature.shows, signature.weight};
}

bool explains(const Candidate& one) {
  return !one.cause.noise && (one.shows == Shows::failure || is_host_copy(one));
}

/// The crash that follows a failure says nothing more, and nor does a guess that it is unrelated.
void drop_aftermath(Candidates& candidates) {
  const auto blames_gpu = [](const Candidate& one) {
    return explains(one) && is_firm(one) && one.cause.gpu_related;
  };
  const bool explained = first_of(candidates, explains) != nullptr;
  const bool gpu_blamed = first_of(candidates, blames_gpu) != nullptr;
  std::erase_if(candidates, [&](const Candidate& one) {
    const bool guessed_unrelated = !one.cause.gpu_related && !one.cause.noise && !is_firm(one);
    return (explained && one.shows == Shows::crash) || (gpu_blamed && guessed_unrelated);
  });
}

/// Healthy jobs print warnings too, so where the job failed they prove nothing.
void doubt_warnings(Candidates& candidates, const LogMatches& matched) {
  const auto shows_failure = [](const Candidate& one) {
    return !one.cause.noise && (one.shows != Shows::warning || !one.cause.gpu_related);
  };
  if (!matched.saw(NamedPattern::job_failed) && first_of(candidates, shows_failure) == nullptr)
    return;
  const bool explained = first_of(candidates, explains) != nullptr;
  for (Candidate& one : candidates) {
    if (one.shows != Shows::warning || (!one.cause.gpu_related && !explained)) continue;
    one.cause.confidence = Confidence::possible;
    if (explained) one.weight -= kHeaviest;
  }
}

}  // namespace

Candidates match_signatures(const Catalogue& catalogue, const LogMatches& matched) {
  Candidates candidates;
  for (const auto& [id, known] : catalogue.causes) {
    for (const Signature& signature : known.signatures) {
      if (fires(signature, matched))
        candidates.push_back(candidate_of(id, known, signature, matched));
    }
  }
  drop_aftermath(candidates);
  doubt_warnings(candidates, matched);
  rank(candidates);
  return candidates;
}

}  // namespace gmd::inline triage
