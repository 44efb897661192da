#include "diagnose/gates/gate.h"

#include "model/capability.h"
#include "model/errors.h"
#include "rules/evidence.h"

namespace gmd::inline diagnose {
namespace {

struct Decision {
  Answer met = Answer::yes;
  std::string why;
};

/// A function can stand for several, as MPI_Allreduce does. `name` is in lower case.
std::vector<Operation> operations_named(const std::string& name) {
  std::vector<Operation> found;
  for (const Operation operation : all_of<Operation>()) {
    if (name == name_of(operation) || has(split(lower(row_of(operation).calls), " "), name))
      found.push_back(operation);
  }
  return found;
}

Decision decide(const Report& report, const BackendDiagnosis& backend,
                const Requirement& requirement, Evidence accept) {
  std::vector<Capability> needed;
  if (requirement.verdict) needed.push_back(capability(report, backend));
  if (requirement.between_nodes)
    needed.push_back(capability(report, backend, Scope::between_nodes));
  if (requirement.direct) needed.push_back(direct_route(report, backend));
  for (const Operation operation : requirement.operations)
    needed.push_back(capability(report, backend, operation));
  Decision worst;
  if (requirement.built)
    worst = {backend.built.answer, formatted("built is {}", name_of(backend.built.answer))};
  for (const Capability& one : needed) {
    if (one.answer(accept) >= worst.met) continue;
    worst = {one.answer(accept),
             one.verdict != Verdict::yes
                 ? one.reason
                 : formatted("the evidence is only '{0}'; --accept {0} takes that",
                             name_of(one.evidence))};
  }
  return worst;
}

/// That no finding came up means nothing where the check that would have made it did not happen.
std::optional<std::string> why_findings_may_be_missing(const Report& report, const Gates& gates) {
  const bool live = report.facts.question.depth == Depth::live;
  for (const Finding& finding : report.diagnosis.findings) {
    if (finding.id == FindingId::launcher_not_found ||
        finding.id == FindingId::process_limit_too_low ||
        finding.id == FindingId::program_not_watched ||
        (report.facts.watch && finding.id == FindingId::emulator_limit))
      return finding.summary;
  }
  if (report.facts.watch &&
      std::ranges::any_of(report.facts.watch->ranks, &WatchedRank::sites_dropped))
    return "the program has more call sites than can be watched";
  for (const BackendDiagnosis& backend : report.diagnosis.backends) {
    if (backend.asked && live && has(gates.failing_ids, FindingId::staged_through_host) &&
        direct_route(report, backend).verdict == Verdict::unknown)
      return direct_route(report, backend).reason;
    const Capability known = capability(report, backend);
    if (backend.asked && known.verdict == Verdict::unknown && (live || gates.failing_severity))
      return formatted("the verdict for {} is unknown. {}", title_of(backend.backend),
                       known.reason);
    if (!backend.operations.empty() && sends_work(known.verdict) &&
        known.evidence < backend.evidence)
      return "the report lacks the launches that its verdict rests on";
  }
  return std::nullopt;
}

}  // namespace

Requirement Requirement::parse(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string backend = lower(trim(text.substr(0, colon)));
  Requirement requirement{
      .text = text, .backend = parse_enum<Backend>(backend), .verdict = colon == std::string::npos};
  if (!requirement.backend && backend != "gpu") {
    throw InputError("--require " + text + ": the backend must be cuda, rocm, level-zero or gpu");
  }
  if (requirement.verdict) return requirement;
  for (const std::string& word : split(text.substr(colon + 1), ",", true)) {
    const std::string what = replace_all(lower(trim(word)), "-", "_");
    if (const auto operations = operations_named(what); !operations.empty()) {
      append(requirement.operations, operations);
    } else if (what == "direct") {
      requirement.direct = true;
    } else if (what == "built" || what == "between_nodes") {
      (what == "built" ? requirement.built : requirement.between_nodes) = true;
    } else {
      throw InputError(formatted(
          "--require {}: '{}' is not built, direct, between_nodes, an MPI function that is "
          "tested, or an operation ({})",
          text, word, join({kOperationNames.begin(), kOperationNames.end()}, ", ")));
    }
  }
  return requirement;
}

void Gates::fail_on(const std::string& text) {
  if (const auto severity = parse_enum<Severity>(text)) {
    failing_severity = std::max(failing_severity.value_or(*severity), *severity);
  } else if (const auto id = parse_enum<FindingId>(text)) {
    failing_ids.push_back(*id);
  } else {
    throw InputError("--fail-on " + text +
                     ": not error, warning, info or an ID that `gpu-mpi-doctor explain` lists");
  }
}

GateResult apply_gates(const Report& report, const Gates& gates) {
  GateResult result;
  Answer overall = report.facts.mpi ? Answer::yes : Answer::unknown;
  for (const Requirement& requirement : gates.requirements) {
    std::optional<Decision> best;
    for (const BackendDiagnosis& backend : report.diagnosis.backends) {
      if (requirement.backend ? backend.backend != *requirement.backend : !backend.asked) continue;
      const Decision decision = decide(report, backend, requirement, gates.accept);
      if (!best || decision.met > best->met) best = decision;
    }
    const Decision decision = best.value_or(Decision{Answer::unknown, "no backend was diagnosed"});
    overall = std::min(overall, decision.met);
    if (decision.met == Answer::yes) continue;
    result.reasons.push_back(formatted(
        "--require {} {}: {}", requirement.text,
        decision.met == Answer::no ? "is not met" : "could not be decided", decision.why));
  }
  for (const Finding& finding : report.diagnosis.findings) {
    // It is only a warning, but it takes the capability away.
    const bool fatal = finding.id == FindingId::finalize_failed;
    const bool named =
        has(gates.failing_ids, finding.id) ||
        (gates.failing_severity && (fatal || finding.severity <= *gates.failing_severity));
    if (!named) continue;
    overall = Answer::no;
    result.reasons.push_back(formatted("failing on {}: {}", id_text(finding.id), finding.summary));
  }
  const auto gap =
      gates.fails_on_findings() ? why_findings_may_be_missing(report, gates) : std::nullopt;
  if (gap && overall == Answer::yes) {
    overall = Answer::unknown;
    result.reasons.push_back("--fail-on could not be decided: " + *gap);
  }
  if (overall != Answer::yes)
    result.status = overall == Answer::no ? ExitStatus::not_met : ExitStatus::undecided;
  return result;
}

}  // namespace gmd::inline diagnose
