#include "report/wording.h"

#include "model/formatted.h"

namespace gmd::inline report {
namespace {

std::string summarise_transfers(const BackendDiagnosis& backend, Scope scope) {
  std::map<Operation, Result> worst;
  std::map<Route, std::size_t> smallest;
  std::string first_failure;
  for (const OperationResult& one : backend.operations) {
    const bool counts = one.step.memory == Memory::device ||
                        (is_everyday_variant(one.step.memory) && one.result == Result::fail);
    if (one.step.scope != scope || !counts) continue;
    Result& result = worst.try_emplace(one.step.operation, one.result).first->second;
    result = std::min(result, one.result);
    if (is_failure(one.result) && first_failure.empty()) first_failure = one.detail;
    if (one.step.operation == Operation::send_recv && one.result == Result::pass)
      smallest.try_emplace(one.route, one.step.bytes);
  }
  const auto count = [&](Result result) {
    return std::count_if(worst.begin(), worst.end(),
                         [&](const auto& entry) { return entry.second == result; });
  };
  Words parts{formatted("{} of {} operations pass", count(Result::pass), worst.size())};
  if (const int ranks = backend.in(scope).ranks; ranks > 0)
    parts.front() += formatted(" with {} ranks", ranks);
  if (count(Result::host_access_only) > 0)
    parts.push_back(
        formatted("{} need the CPU to reach the device", count(Result::host_access_only)));
  if (count(Result::inconclusive) > 0)
    parts.push_back(formatted("{} inconclusive", count(Result::inconclusive)));
  if (count(Result::skipped) > 0)
    parts.push_back(formatted("{} not tried", count(Result::skipped)));
  std::string text = join(parts, ", ");
  if (backend.verdict != Verdict::yes && !first_failure.empty()) return text + ": " + first_failure;
  // Reports of 0.1.0 have routes only in their operations.
  const Route judged = backend.in(scope).route.route;
  if (smallest.contains(Route::ipc) && judged != Route::staged)
    return text + "; device to device from " + format_bytes(smallest[Route::ipc]);
  if (scope == Scope::between_nodes && judged != Route::unknown) return text;
  if (smallest.contains(Route::staged)) return text + "; staged through the host";
  return sends_work(backend.in(scope).verdict) ? text + "; the route was not seen" : text;
}

}  // namespace

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::yes) return Tone::good;
  return verdict == Verdict::no ? Tone::bad : Tone::doubtful;
}

Tone tone_of(Answer answer) { return tone_of(verdict_of(answer)); }

Tone tone_of(Severity severity) {
  return pick(severity, {{Severity::error, Tone::bad}, {Severity::warning, Tone::doubtful}},
              Tone::faint);
}

Tone tone_of(Result result) {
  return pick(
      result,
      {{Result::fail, Tone::bad}, {Result::skipped, Tone::faint}, {Result::pass, Tone::good}},
      Tone::doubtful);
}

Tone tone_of(Effect effect) {
  return pick(
      effect,
      {{Effect::lost, Tone::bad}, {Effect::weakened, Tone::doubtful}, {Effect::gained, Tone::good}},
      Tone::faint);
}

std::string title_of(const Facts& facts) {
  return facts.mpi ? facts.mpi->title() : "No MPI was found";
}

bool link_applies(const Report& report, const BackendDiagnosis& backend, const Link& link) {
  if (link.answer == Answer::yes) return true;
  // An MPI without GPU code of its own can still work, through UCX.
  if (&link == &backend.built) return backend.verdict != Verdict::yes;
  if (&link != &backend.usable_here) return backend.built.answer != Answer::no;
  return report.facts.node.count_gpus(backend.backend) > 0 ||
         std::ranges::any_of(report.diagnosis.findings, [&](const Finding& finding) {
           return finding.id == FindingId::gpu_not_usable && finding.backend == backend.backend;
         });
}

std::string describe_scope(const BackendDiagnosis& backend, Scope scope) {
  const ScopeVerdict& verdict = backend.in(scope);
  if (verdict.tested) return summarise_transfers(backend, scope);
  return formatted("{}, {}{}", name_of(verdict.verdict),
                   verdict.verdict == Verdict::unknown ? "not tested" : "predicted from files",
                   verdict.transport.empty() ? "" : " (" + verdict.transport + ")");
}

std::optional<Link> describe_route(const BackendDiagnosis& backend, Scope scope) {
  const auto& [route, seen, why] = backend.in(scope).route;
  // Within a node, the direct route is what users expect.
  if (route == Route::unknown || (scope == Scope::within_node && is_direct(route)))
    return std::nullopt;
  const std::string way = pick<std::string>(
      route,
      {{Route::staged, "through the host"}, {Route::rdma, "from the GPU to the network card"}},
      "from device to device");
  return Link{is_direct(route) && !seen ? Answer::unknown : answer_of(is_direct(route)),
              {formatted("large sends {} {}{}", seen ? "go" : "should go", way,
                         why.empty() ? "" : ": " + why)}};
}

bool is_verdicts_fix(const Report& report, const Finding& finding) {
  const BackendDiagnosis* backend = backend_of(report, finding);
  return backend != nullptr && !report.diagnosis.job && backend->fix &&
         backend->fix->change == finding.fix.change;
}

std::string place_of(const EvidenceLine& evidence) {
  return evidence.line > 0 ? formatted("{}:{}", evidence.file, evidence.line) : evidence.file;
}

std::string place_of(const Setting& setting) {
  return setting.file.empty() ? std::string(name_of(setting.source))
                              : place_of(EvidenceLine{"", setting.file, setting.line});
}

std::string describe_evidence(const Report& report, const BackendDiagnosis& backend) {
  const bool tested = backend.within_node.tested || backend.between_nodes.tested;
  switch (backend.evidence) {
    case Evidence::device: return "tested on a device: " + backend.device;
    case Evidence::emulated:
      return report.facts.node.count_gpus(backend.backend) == 0
                 ? "tested on an emulated device (this node has no GPU)"
                 : "tested on an emulated device, not on this node's GPU";
    default: break;
  }
  if (tested) return "tested in part; the rest is predicted from files";
  if (was_launched(report.facts, backend.backend))
    return "no device buffer could be sent; only files were read";
  return backend.evidence == Evidence::query ? "predicted from files and a query of the library"
                                             : "predicted from files; nothing was run";
}

std::string_view describe_proof(const SettingsFix& fix) {
  if (fix.tested_in_part) return "tested in part; the rest is predicted from files";
  if (!fix.verified_on) return "predicted from files and not confirmed";
  return fix.verified_on == Evidence::device ? "confirmed by a second probe on the GPU"
                                             : "confirmed by a second probe on the emulated device";
}

std::string describe_leftovers(const SettingsFix& fix) {
  Words failing;
  for (const auto& [operation, answer] : fix.operations) {
    if (answer == Answer::no) failing.emplace_back(title_of(operation));
  }
  return failing.empty() ? "" : "These will still fail: " + join(failing, ", ");
}

std::string describe_failures(const BackendDiagnosis& backend) {
  Words failing;
  for (const OperationResult& one : backend.operations) {
    if (one.step.memory == Memory::device && is_failure(one.result))
      add_once(failing, std::string(title_of(one.step.operation)));
    if (is_everyday_variant(one.step.memory) && one.result == Result::fail)
      add_once(failing, replace_all(std::string(name_of(one.step.memory)), "_", " ") + " buffers");
  }
  return failing.empty() || backend.verdict != Verdict::partial
             ? ""
             : "These fail: " + join(failing, ", ") + '.';
}

Words shell_lines(const Change& change) {
  Words lines;
  for (const auto& [name, value] : change.env)
    lines.push_back("export " + quote_shell(name) + '=' + quote_shell(value));
  for (const std::string& name : change.unset) lines.push_back("unset " + quote_shell(name));
  if (!change.launcher_args.empty())
    lines.push_back("# add to the launch line: " + join_shell(change.launcher_args));
  return lines;
}

Words describe_in_full(const Finding& finding) {
  Words lines{finding.summary};
  for (const EvidenceLine& evidence : finding.evidence)
    lines.emplace_back("  " + std::string(trim(evidence.text + "  " + place_of(evidence))));
  if (!finding.fix.text.empty()) lines.push_back(finding.fix.text);
  append(lines, shell_lines(finding.fix.change));
  append(lines, finding.fix.recipe);
  return lines;
}

std::vector<const BackendDiagnosis*> backends_in_survey(const Report& report) {
  const std::vector<Backend>& chosen = report.facts.question.backends;
  std::vector<const BackendDiagnosis*> shown;
  for (const BackendDiagnosis& backend : report.diagnosis.backends) {
    if (report.facts.mpi && (chosen.empty() || has(chosen, backend.backend)))
      shown.push_back(&backend);
  }
  return shown;
}

std::string brief_reason(const Report& report, const BackendDiagnosis& backend) {
  return backend.brief_reason.empty() ? capability(report, backend).reason : backend.brief_reason;
}

std::string describe_totals(const Survey& survey) {
  const std::size_t all = survey.installations.size();
  if (all == 0) return "No MPI was found.";
  Words parts;
  for (const Backend backend : all_of<Backend>()) {
    const auto working = std::ranges::count_if(survey.installations, [&](const Installation& one) {
      return capability(one.report, one.report.diagnosis.of(backend)).verdict == Verdict::yes;
    });
    if (working > 0) parts.push_back(formatted("{} with a yes for {}", working, title_of(backend)));
  }
  if (parts.empty()) parts.emplace_back("none with a yes");
  const auto broken = std::ranges::count_if(
      survey.installations, [](const Installation& one) { return !one.problem.empty(); });
  if (broken > 0) parts.push_back(formatted("{} broken", broken));
  return formatted("{} installation{}: {}.", all, all == 1 ? "" : "s", join(parts, ", "));
}

std::string describe_totals(const Comparison& comparison) {
  Words parts;
  for (const Effect effect : all_of<Effect>()) {
    if (const std::size_t count = comparison.count(effect); count > 0)
      parts.push_back(formatted("{} {}", count, name_of(effect)));
  }
  if (parts.empty()) return "Nothing changed.";
  const char* outcome = comparison.count(Effect::lost) > 0       ? "A capability was lost"
                        : comparison.count(Effect::weakened) > 0 ? "A capability is less certain"
                                                                 : "No capability was lost";
  return formatted("{}: {}.", outcome, join(parts, ", "));
}

std::string subject_of(const Difference& difference) {
  if (difference.topic == Topic::finding) return "finding " + difference.name;
  return difference.backend ? formatted("{} {}", title_of(*difference.backend), difference.name)
                            : difference.name;
}

std::string describe_transition(const Difference& difference, std::string_view arrow) {
  const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  return formatted("{} {} {}", shown(difference.before), arrow, shown(difference.after));
}

std::vector<Difference> fold_operations(const Comparison& comparison) {
  std::vector<Difference> folded;
  std::map<std::size_t, std::vector<Step>> operations;
  const auto key = [](const Difference& one) {
    return std::tie(one.installation, one.topic, one.backend, one.effect, one.before, one.after);
  };
  std::map<decltype(key(Difference{})), std::size_t> rows;
  for (const Difference& one : comparison.differences) {
    if (!one.step) {
      folded.push_back(one);
      continue;
    }
    const auto [row, is_first] = rows.try_emplace(key(one), folded.size());
    if (is_first) folded.push_back(one);
    operations[row->second].push_back(*one.step);
  }
  for (const auto& [row, steps] : operations) {
    if (steps.size() == 1) continue;
    Words names;
    for (const Step& step : steps) {
      const std::string memory =
          step.memory == Memory::device ? "" : formatted(" ({})", name_of(step.memory));
      add_once(names, std::string(name_of(step.operation)) + memory);
    }
    folded[row].name = formatted("{} transfers", steps.size());
    folded[row].reason = join(names, ", ");
  }
  return folded;
}

}  // namespace gmd::inline report
