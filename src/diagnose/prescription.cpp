#include "diagnose/prescription.h"

#include "diagnose/clues.h"
#include "model/capability.h"

namespace gmd::inline diagnose {
namespace {

/// Those that were named, or that the node has. Failing that, the first that the MPI was built for.
std::vector<const BackendDiagnosis*> backends_that_matter(const Report& report) {
  std::vector<const BackendDiagnosis*> asked;
  std::vector<const BackendDiagnosis*> needed;
  for (const BackendDiagnosis& one : report.diagnosis.backends) {
    if (!one.asked) continue;
    asked.push_back(&one);
    if (!report.facts.question.backends.empty() || report.facts.node.count_gpus(one.backend) > 0)
      needed.push_back(&one);
  }
  const auto built = std::find_if(asked.begin(), asked.end(),
                                  [](auto* one) { return one->built.answer == Answer::yes; });
  if (needed.empty() && built != asked.end()) return {*built};
  return needed.empty() ? asked : needed;
}

bool crashes_without_gpu(const Facts& facts, const std::string& name) {
  const GpuSwitch* known = find_gpu_switch(name);
  if (known != nullptr && known->crashes_without_gpu) return true;
  // An MPI that links the driver starts nowhere without it, so there is no job left to break.
  const auto absent = [](const Library& one) { return one.is_gpu() && !one.found(); };
  return name.ends_with("_ENABLE_GPU") &&
         find_needed(facts.libraries, facts.mpi.value().library, absent) == nullptr;
}

Prescription refusal(const Report& report, const BackendDiagnosis& backend,
                     const std::string& reason, ExitStatus status, const std::string& why) {
  Prescription refused{
      status, {}, {fmt::format("{}: {}. {}", title_of(backend.backend), reason, why)}};
  for (const Finding& finding : report.diagnosis.findings) {
    const bool explains = finding.severity == Severity::error || finding.summary == reason;
    if (finding.backend != backend.backend || backend.remedy) continue;
    if (finding.id == FindingId::finalize_failed && !explains)
      refused.messages.push_back(finding.summary + '.');
    if (!explains) continue;
    refused.messages.push_back(finding.fix.text);
    for (const std::string& line : finding.fix.recipe) refused.messages.push_back("  " + line);
  }
  return refused;
}

/// Nothing if the backend works as it is, or has a remedy that may be printed.
std::optional<Prescription> objection(const Report& report, const BackendDiagnosis& backend,
                                      Evidence accept) {
  const Capability known =
      backend.remedy ? capability_once_fixed(report, backend) : capability(report, backend);
  const auto undecided = [&](const std::string& why) {
    return refusal(report, backend, known.reason, ExitStatus::undecided, why);
  };
  if (known.verdict == Verdict::unknown) return undecided("Nothing could be proved.");
  if (known.verdict != Verdict::yes)
    return refusal(report, backend, known.reason, ExitStatus::not_met, "No variable can fix that.");
  if (backend.remedy && report.facts.mpi.value().vendor == Vendor::cray && !report.facts.program)
    return undecided("Its switch aborts programs that lack GTL, so name yours: env PROGRAM");
  if (known.answer(accept) == Answer::yes) return std::nullopt;
  const bool in_part =
      known.evidence == Evidence::files &&
      (backend.remedy ? backend.remedy->tested_in_part : !backend.operations.empty());
  return undecided(fmt::format("No probe{} has confirmed {}{}; --accept {} takes it as it is.",
                               accept == Evidence::device ? " on a GPU" : "",
                               in_part ? "all of " : "", backend.remedy ? "the fix" : "that",
                               name_of(known.evidence)));
}

Prescription prescribe_remedy(const Facts& facts, const BackendDiagnosis& backend) {
  constexpr std::array kGpuFiles{"/dev/nvidiactl", "/dev/kfd", "/dev/dri/renderD128"};
  const Remedy& remedy = backend.remedy.value();
  Prescription result;
  for (const auto& [name, value] : remedy.change.env) {
    const bool guarded = crashes_without_gpu(facts, name);
    result.exports.push_back(
        {name, value, guarded ? kGpuFiles[static_cast<std::size_t>(backend.backend)] : ""});
    if (guarded)
      result.messages.push_back(name +
                                " crashes jobs without a GPU, so it is set only on a node that has "
                                "one. Use these lines in the job script.");
  }
  if (!remedy.change.launcher_args.empty())
    result.messages.push_back("The launch line needs " + join_shell(remedy.change.launcher_args) +
                              " as well.");
  if (!remedy.verified_on)
    result.messages.emplace_back(remedy.tested_in_part
                                     ? "A probe could test these settings only in part."
                                     : "No probe has confirmed these settings.");
  return result;
}

}  // namespace

Prescription prescribe(const Report& report, Evidence accept) {
  if (!report.facts.mpi)
    return {
        ExitStatus::undecided, {}, {"No MPI was found. Load its module, or name it with --mpi."}};
  const BackendDiagnosis* cured = nullptr;
  for (const BackendDiagnosis* backend : backends_that_matter(report)) {
    if (auto refused = objection(report, *backend, accept)) return *refused;
    if (!backend->remedy) continue;
    // Each was proved alone.
    if (cured != nullptr && cured->remedy->change != backend->remedy->change)
      return {ExitStatus::undecided,
              {},
              {"The backends need different settings. Choose one with --backend."}};
    cured = backend;
  }
  Prescription result = cured != nullptr ? prescribe_remedy(report.facts, *cured) : Prescription{};
  for (const BackendDiagnosis* backend : backends_that_matter(report)) {
    if (backend->verdict == Verdict::yes && backend->between_nodes.verdict < Verdict::unknown) {
      result.messages.push_back(
          fmt::format("{} works within a node, but is predicted to fail between nodes. Run this on "
                      "two, or with --depth files --accept files, for the fix.",
                      title_of(backend->backend)));
    }
  }
  return result;
}

}  // namespace gmd::inline diagnose
