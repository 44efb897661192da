// Pasted output becomes partial facts, and the rules of `check` judge those.
#include "diagnose/diagnose.h"
#include "rules/descriptors.h"
#include "triage/known_stack.h"

namespace gmd::inline triage {
namespace {

Findings findings_of(const Facts& facts) {
  if (facts.mpi) return make_diagnosis(facts).findings;
  Findings found;
  for (const Transport& transport : transports()) {
    if (transport.faults != nullptr) append(found, transport.faults(facts, Backend::cuda));
  }
  return found;
}

void add_reading(KnownStack& stack, const PartialFacts& reading, const Catalogue& catalogue,
                 const LogMatches& matched) {
  const Findings found = findings_of(reading.facts);
  for (const FindingId id : reading.decides) {
    if (std::ranges::count(found, id, &Finding::id) == 0) stack.ruled_out.push_back(id);
  }
  for (const Finding& finding : found) {
    if (!has(reading.decides, finding.id)) continue;
    // The rule's own evidence and fix name files, which pasted output does not show.
    Cause cause{.id = id_text(finding.id),
                .confidence = reading.confidence,
                .summary = reading.summary.empty() ? finding.summary : reading.summary,
                .fix = {catalogue.causes.at(id_text(finding.id)).fix}};
    for (const std::string& name : reading.shown_by) {
      const LogLine& line = matched.lines[catalogue.info_patterns.at(name)];
      if (line.count > 0) cause.lines.push_back(line);
    }
    stack.faults.push_back({cause, reading.confidence > Confidence::possible, true});
  }
}

}  // namespace

void add_pasted_output(KnownStack& stack, const Catalogue& catalogue, const LogMatches& matched) {
  for (const Names* names : all_names()) {
    const auto output =
        names->read_pasted != nullptr ? names->read_pasted(matched.info_output) : std::nullopt;
    if (!output) continue;
    // The rest of the line is the log's, and could be anything.
    const std::string& version = output->version;
    const std::string number =
        version.substr(0, std::min<std::size_t>(version.find_first_not_of("0123456789."), 20));
    add_once(stack.products, std::string(trim(output->product + ' ' + number)));
    if (!stack.vendor) stack.vendor = output->vendor;
    for (const PartialFacts& reading : output->readings)
      add_reading(stack, reading, catalogue, matched);
  }
}

}  // namespace gmd::inline triage
