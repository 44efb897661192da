#include "triage/candidates.h"

namespace gmd::inline triage {
namespace {

/// What the log says outright stands, whatever is known of the MPI: it may be another one.
bool cannot_be(const Candidate& one, const KnownStack& stack, const Catalogue& catalogue) {
  if (is_firm(one)) return false;
  const std::vector<Vendor>& vendors = catalogue.causes.at(one.cause.id).vendors;
  const auto id = parse_enum<FindingId>(one.cause.id);
  return (stack.vendor && !vendors.empty() && !has(vendors, *stack.vendor)) ||
         (id && has(stack.ruled_out, *id));
}

/// What the log shows by itself.
struct Symptoms {
  Symptoms(const Candidates& candidates, bool job_failed) {
    const bool explained =
        first_of(candidates, [](const Candidate& one) {
          return is_firm(one) && (one.shows == Shows::failure || !one.cause.gpu_related);
        }) != nullptr;
    death = first_of(candidates, is_host_copy);
    unexplained_copy = death != nullptr && !explained;
    if (death == nullptr) {
      death = first_of(candidates, [](const Candidate& one) {
        return one.shows == Shows::crash && one.cause.gpu_related;
      });
    }
    any_failure = job_failed || explained || death != nullptr;
  }

  const Candidate* death = nullptr;  ///< a host copy, or a crash that could have been one
  bool unexplained_copy = false;
  bool any_failure = false;
};

/// A fault of the MPI is no more than possible unless the log bears it out: CPU jobs crash on an
/// MPI without GPU support too.
std::optional<Candidate> weigh(const StackFault& fault, const Candidates& candidates,
                               const Symptoms& symptoms) {
  const Candidate* suggested =
      first_of(candidates, [&](const Candidate& one) { return one.cause.id == fault.cause.id; });
  const bool fits_death = fault.breaks_transfers && symptoms.death != nullptr;
  if (suggested == nullptr && !fits_death && !fault.pasted) return std::nullopt;

  Candidate weighed{.cause = fault.cause, .from_stack = true};
  bool borne_out =
      (fits_death && symptoms.unexplained_copy) || (fault.pasted && !symptoms.any_failure);
  if (suggested != nullptr) {
    borne_out = borne_out || suggested->shows == Shows::failure ||
                (is_host_copy(*suggested) && symptoms.unexplained_copy);
    weighed.cause.gpu_related = suggested->cause.gpu_related;
    weighed.cause.noise = suggested->cause.noise;
    add_lines(weighed.cause, suggested->cause.lines);
  } else if (fits_death) {
    add_lines(weighed.cause, symptoms.death->cause.lines);
  }
  if (!borne_out) weighed.cause.confidence = Confidence::possible;
  if (suggested != nullptr)
    weighed.cause.confidence = std::max(weighed.cause.confidence, suggested->cause.confidence);
  // A mere doubt about the MPI does not outrank what the log suggests.
  if (!is_firm(weighed) && !fits_death) {
    if (suggested != nullptr) return std::nullopt;
    weighed.from_stack = false;
  }
  return weighed;
}

}  // namespace

Candidates settle(Candidates candidates, const KnownStack& stack, const Catalogue& catalogue,
                  bool job_failed) {
  const Symptoms symptoms(candidates, job_failed);
  Candidates found;
  for (const StackFault& fault : stack.faults) {
    if (auto weighed = weigh(fault, candidates, symptoms)) found.push_back(std::move(*weighed));
  }
  const bool settled = symptoms.unexplained_copy && first_of(found, is_firm) != nullptr;
  std::erase_if(candidates, [&](const Candidate& one) {
    return cannot_be(one, stack, catalogue) || (settled && !is_firm(one) && !one.cause.noise);
  });
  append(candidates, found);
  rank(candidates);
  return candidates;
}

}  // namespace gmd::inline triage
