#include "diagnose/gate.h"

#include "diagnose/clues.h"
#include "model/errors.h"

namespace gmd::inline diagnose {
namespace {

struct Decision {
  Answer met = Answer::yes;
  std::string why;
};

Decision decide(Answer answer, Evidence evidence, Evidence accept, const std::string& why) {
  if (answer != Answer::yes || evidence >= accept) return {answer, why};
  return {Answer::unknown,
          fmt::format("the evidence is only '{0}'; --accept {0} takes that", name_of(evidence))};
}

Decision decide(Verdict verdict, Evidence evidence, Evidence accept) {
  return decide(answer_of(verdict), evidence, accept,
                fmt::format("the verdict is {}", name_of(verdict)));
}

Decision decide(const Report& report, const BackendDiagnosis& backend, Operation operation,
                Evidence accept) {
  bool launched = false;
  bool emulated = false;
  for (const Run& run : report.facts.runs) {
    if (run.purpose != Purpose::transfer || run.backend != backend.backend || !run.change.empty())
      continue;
    launched = true;
    for (const RankLog& rank : run.ranks)
      emulated = emulated || !rank.device || rank.device->emulated;
  }
  if (!launched) {
    const auto predicted = backend.predicted_operations.find(operation);
    const Answer answer =
        predicted != backend.predicted_operations.end() ? predicted->second : Answer::unknown;
    return decide(
        answer, backend.evidence, accept,
        fmt::format("{} {}", name_of(operation),
                    answer == Answer::no ? "is predicted to fail" : "cannot be predicted"));
  }
  std::optional<Result> worst;
  for (const OperationResult& one : backend.operations) {
    if (one.step.operation == operation && is_plain_device(one.step.memory))
      worst = std::min(worst.value_or(one.result), one.result);
  }
  const Result result = worst.value_or(Result::skipped);
  return decide(answer_of(result, backend.verdict),
                emulated ? Evidence::emulated : Evidence::device, accept,
                fmt::format("{}: {}", name_of(operation), name_of(result)));
}

Decision decide(const Report& report, const BackendDiagnosis& backend,
                const Requirement& requirement, Evidence accept) {
  Decision worst;
  const auto add = [&](const Decision& decision) {
    if (decision.met < worst.met) worst = decision;
  };
  if (requirement.verdict) add(decide(backend.verdict, backend.evidence, accept));
  if (requirement.between_nodes)
    add(decide(backend.between_nodes.verdict, backend.between_nodes.evidence, accept));
  if (requirement.built)
    add({backend.built.answer, fmt::format("built is {}", name_of(backend.built.answer))});
  for (const Operation operation : requirement.operations)
    add(decide(report, backend, operation, accept));
  return worst;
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
    if (const auto operation = parse_enum<Operation>(what)) {
      requirement.operations.push_back(*operation);
    } else if (what == "built" || what == "between_nodes") {
      (what == "built" ? requirement.built : requirement.between_nodes) = true;
    } else {
      throw InputError(
          fmt::format("--require {}: '{}' is not built, between_nodes or an operation ({})", text,
                      word, join({kOperationNames.begin(), kOperationNames.end()}, ", ")));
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
  std::vector<Backend> passed_on_transfers;
  for (const Requirement& requirement : gates.requirements) {
    std::optional<Decision> best;
    for (const BackendDiagnosis& backend : report.diagnosis.backends) {
      if (requirement.backend ? backend.backend != *requirement.backend : !backend.asked) continue;
      const Decision decision = decide(report, backend, requirement, gates.accept);
      if (!best || decision.met > best->met) best = decision;
      const bool about_transfers =
          requirement.verdict || requirement.between_nodes || !requirement.operations.empty();
      if (decision.met == Answer::yes && about_transfers)
        passed_on_transfers.push_back(backend.backend);
    }
    const Decision decision = best.value_or(Decision{Answer::unknown, "no backend was diagnosed"});
    overall = std::min(overall, decision.met);
    if (decision.met == Answer::yes) continue;
    result.reasons.push_back(fmt::format(
        "--require {} {}: {}", requirement.text,
        decision.met == Answer::no ? "is not met" : "could not be decided", decision.why));
  }
  for (const Finding& finding : report.diagnosis.findings) {
    const bool passed = finding.backend && has(passed_on_transfers, *finding.backend);
    if (passed && finding.id == FindingId::fewer_nodes_than_asked) {
      overall = std::min(overall, Answer::unknown);
      result.reasons.push_back("the gate could not be decided: " + finding.summary);
    }
    const bool spoils_pass = passed && finding.id == FindingId::finalize_failed;
    const bool named = has(gates.failing_ids, finding.id) ||
                       (gates.failing_severity && finding.severity <= *gates.failing_severity);
    if (!spoils_pass && !named) continue;
    overall = Answer::no;
    result.reasons.push_back(
        fmt::format("failing on {}: {}", id_text(finding.id), finding.summary));
  }
  if (overall != Answer::yes)
    result.status = overall == Answer::no ? ExitStatus::not_met : ExitStatus::undecided;
  return result;
}

}  // namespace gmd::inline diagnose
