#include "diagnose/gates/env.h"

#include <utility>

#include "diagnose/judge/program.h"
#include "model/capability.h"
#include "rules/descriptors.h"

namespace gmd::inline diagnose {
namespace {

/// Those that were named, or that the node has. Failing that, the first that the MPI was built for.
std::vector<const BackendDiagnosis*> backends_that_matter(const Report& report) {
  std::vector<const BackendDiagnosis*> asked;
  std::vector<const BackendDiagnosis*> needed;
  for (const BackendDiagnosis& one : report.diagnosis.backends) {
    if (!one.asked) continue;
    asked.push_back(&one);
    const Question& question = report.facts.question;
    if (!question.required.empty()
            ? has(question.required, one.backend)
            : !question.backends.empty() || report.facts.node.count_gpus(one.backend) > 0)
      needed.push_back(&one);
  }
  const auto built = std::find_if(asked.begin(), asked.end(),
                                  [](auto* one) { return one->built.answer == Answer::yes; });
  if (needed.empty() && built != asked.end()) return {*built};
  return needed.empty() ? asked : needed;
}

bool crashes_without_gpu(const Facts& facts, const std::string& name) {
  const Product& product = product_of(facts.mpi.value());
  const auto is_it = [&](const GpuSwitch& one) {
    return one.name == name && one.crashes_without_gpu;
  };
  // A fix may load another MPI, with another switch.
  return std::ranges::any_of(products(),
                             [&](auto& any) { return std::ranges::any_of(any.switches, is_it); }) ||
         (product.crashes_without_gpu != nullptr && product.crashes_without_gpu(facts, name));
}

EnvResult refusal(const Report& report, const BackendDiagnosis& backend, const std::string& reason,
                  ExitStatus status, const std::string& why) {
  EnvResult refused{status, {}, {formatted("{}: {}. {}", title_of(backend.backend), reason, why)}};
  for (const Finding& finding : report.diagnosis.findings) {
    const bool explains = finding.severity == Severity::error || finding.is_reason;
    if (finding.backend != backend.backend || backend.fix) continue;
    if (finding.id == FindingId::finalize_failed && backend.verdict != Verdict::yes)
      refused.messages.push_back(finding.summary + '.');
    if (!explains) continue;
    refused.messages.push_back(finding.fix.text);
    for (const std::string& line : finding.fix.recipe) add_once(refused.messages, "  " + line);
  }
  return refused;
}

/// Nothing if the backend works as it is, or has a fix that may be printed.
std::optional<EnvResult> objection(const Report& report, const BackendDiagnosis& backend,
                                   Evidence accept) {
  const Capability known =
      backend.fix ? capability_once_fixed(report, backend) : capability(report, backend);
  const auto undecided = [&](const std::string& why) {
    return refusal(report, backend, known.reason, ExitStatus::undecided, why);
  };
  if (known.verdict == Verdict::unknown) return undecided("Nothing could be proved.");
  if (known.verdict != Verdict::yes)
    return refusal(report, backend, known.reason, ExitStatus::not_met, "No variable can fix that.");
  const std::string& why = product_of(report.facts.mpi.value()).why_env_needs_program;
  if (backend.fix && !why.empty() && !report.facts.program)
    return undecided(why + ", so name yours: env PROGRAM");
  if (known.answer(accept) == Answer::yes) return std::nullopt;
  const bool in_part = known.evidence == Evidence::files &&
                       (backend.fix ? backend.fix->tested_in_part : !backend.operations.empty());
  const ProcessLimit* limit = report.facts.node.tight_limit();
  return undecided(formatted("No probe{} has confirmed {}{}{}; --accept {} takes it as it is.",
                             accept == Evidence::device ? " on a GPU" : "",
                             in_part ? "all of " : "", backend.fix ? "the fix" : "that",
                             limit != nullptr ? ", perhaps because " + limit->text() : "",
                             name_of(known.evidence)));
}

Gates gates_of(const BackendDiagnosis& backend, Gates gates) {
  std::erase_if(gates.requirements, [&](const Requirement& one) {
    return one.backend.value_or(backend.backend) != backend.backend;
  });
  return gates;
}

/// The backend must have a fix. With the cure of its route, if a gate asks for that.
const SettingsFix& fix_for(const BackendDiagnosis& backend, const Gates& gates) {
  const bool wanted = std::ranges::any_of(gates.requirements, &Requirement::direct);
  return wanted && backend.direct_fix && backend.direct_fix->verified_on >= gates.accept
             ? *backend.direct_fix
             : backend.fix.value();
}

/// Nothing if, with the fix, the gates are met and the program's calls work.
std::optional<EnvResult> unmet_need(const Report& report, const BackendDiagnosis& backend,
                                    const Gates& gates) {
  const OperationAnswers& answers = fix_for(backend, gates).operations;
  const auto refuse = [&](const std::string& reason, Answer answer, const std::string& why) {
    return refusal(report, backend, reason,
                   answer == Answer::no ? ExitStatus::not_met : ExitStatus::undecided, why);
  };
  bool names_operations = false;
  for (const Requirement& requirement : gates.requirements) {
    for (const Operation operation : requirement.operations) {
      names_operations = true;
      const Answer answer = answers.contains(operation) ? answers.at(operation) : Answer::unknown;
      if (answer != Answer::yes)
        return refuse(formatted("Settings make device buffers work, but {} with {}",
                                answer == Answer::no ? "not" : "nothing shows that they do",
                                title_of(operation)),
                      answer, "--require asks for that.");
    }
    if (requirement.direct && !fix_for(backend, gates).is_direct)
      return refuse("Settings make device buffers work, but no direct route was seen with them",
                    Answer::unknown, "--require asks for that.");
    if (requirement.between_nodes && !backend.between_nodes.tested &&
        gates.accept > Evidence::query)
      return refuse("Nothing was sent between nodes", Answer::unknown, "Run this on two.");
  }
  const auto failing = program_calls(report.facts, answers, Answer::no);
  if (names_operations || failing.empty()) return std::nullopt;
  return refuse(
      describe_failing(failing) + " even with the fix", Answer::no,
      "If it passes only host buffers there, name the calls that you need, as in --require " +
          std::string(name_of(backend.backend)) + ":MPI_Isend.");
}

EnvResult exports_for(const Facts& facts, Backend backend, const SettingsFix& fix) {
  EnvResult result;
  for (const auto& [name, value] : fix.change.env) {
    const bool guarded = crashes_without_gpu(facts, name);
    result.exports.push_back(
        {name, value, guarded ? std::string(row_of(backend).device_file) : ""});
    if (guarded)
      result.messages.push_back(name +
                                " crashes jobs without a GPU, so it is set only on a node that has "
                                "one. Use these lines in the job script.");
  }
  for (const std::string& name : fix.change.unset) result.exports.push_back({name});
  if (!fix.change.launcher_args.empty())
    result.messages.push_back("The launch line needs " + join_shell(fix.change.launcher_args) +
                              " as well.");
  if (!fix.verified_on)
    result.messages.emplace_back(fix.tested_in_part
                                     ? "A probe could test these settings only in part."
                                     : "No probe has confirmed these settings.");
  return result;
}

/// The settings that bring the direct route back, if that is all that the gates lack.
std::optional<EnvResult> cure_for_route(const Report& report, const BackendDiagnosis& backend,
                                        Gates gates) {
  bool wanted = false;
  for (Requirement& requirement : gates.requirements)
    wanted |= std::exchange(requirement.direct, false);
  if (!wanted || !backend.direct_fix || backend.direct_fix->verified_on < gates.accept ||
      apply_gates(report, gates).status != ExitStatus::met)
    return std::nullopt;
  return exports_for(report.facts, backend.backend, *backend.direct_fix);
}

}  // namespace

EnvResult settings_for_tune(const Report& report) {
  const std::optional<Tuning>& tuning = report.diagnosis.tuning;
  if (const TunedSet* winner = tuning ? tuning->winner() : nullptr)
    return exports_for(report.facts, tuning->backend, {winner->change, {}, Evidence::emulated});
  const auto is_open = [](const BackendDiagnosis& one) { return one.asked && !fails(one.verdict); };
  return {!report.facts.mpi || std::ranges::any_of(report.diagnosis.backends, is_open)
              ? ExitStatus::undecided
              : ExitStatus::not_met,
          {},
          {tuning ? tuning->conclusion
                  : "There is nothing to tune, since no settings were shown to pass the check."}};
}

EnvResult settings_for_env(const Report& report, const Gates& gates) {
  if (!report.facts.mpi)
    return {
        ExitStatus::undecided, {}, {"No MPI was found. Load its module, or name it with --mpi."}};
  const BackendDiagnosis* cured = nullptr;
  for (const BackendDiagnosis* backend : backends_that_matter(report)) {
    if (!backend->fix && !gates.requirements.empty()) {
      if (const auto cure = cure_for_route(report, *backend, gates_of(*backend, gates)))
        return *cure;
      if (const GateResult gated = apply_gates(report, gates_of(*backend, gates));
          gated.status != ExitStatus::met)
        return {gated.status, {}, gated.reasons};
      continue;
    }
    if (auto refused = objection(report, *backend, gates.accept)) return *refused;
    if (!backend->fix) continue;
    if (auto refused = unmet_need(report, *backend, gates_of(*backend, gates))) return *refused;
    // Each was proved alone.
    if (cured != nullptr && cured->fix->change != backend->fix->change)
      return {ExitStatus::undecided,
              {},
              {"The backends need different settings. Choose one with --backend."}};
    cured = backend;
  }
  EnvResult result = cured != nullptr ? exports_for(report.facts, cured->backend,
                                                    fix_for(*cured, gates_of(*cured, gates)))
                                      : EnvResult{};
  for (const Finding& finding : report.diagnosis.findings) {
    if (cured != nullptr && finding.id == FindingId::ucx_would_fail_on_infiniband)
      result.messages.push_back(finding.summary + '.');
  }
  for (const BackendDiagnosis* backend : backends_that_matter(report)) {
    if (backend->direct_fix && std::ranges::none_of(gates.requirements, &Requirement::direct))
      result.messages.push_back(
          formatted("Large sends go through the host. --require {}:direct prints the settings that "
                    "cure that.",
                    name_of(backend->backend)));
    if (backend->verdict == Verdict::yes && fails(backend->between_nodes.verdict)) {
      result.messages.push_back(
          formatted("{} works within a node, but is predicted to fail between nodes. Run this on "
                    "two, or with --depth files --accept files, for the fix.",
                    title_of(backend->backend)));
    }
  }
  return result;
}

}  // namespace gmd::inline diagnose
