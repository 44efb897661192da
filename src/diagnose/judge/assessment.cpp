#include "diagnose/judge/assessment.h"

#include "diagnose/observe/nodes.h"
#include "rules/descriptors.h"
#include "rules/fix_search.h"

namespace gmd::inline diagnose {
namespace {

/// For a core collective that the emulator cannot run, the prediction stands in.
ScopeVerdict judge_scope(const Transfers& transfers, Scope scope, const Path& prediction) {
  Result point_to_point = Result::pass;
  Verdict collectives = Verdict::yes;
  bool only_predicted = false;
  bool collective_failed = false;
  for (const auto& [index, tried] : transfers.results) {
    const auto& [step, result, route, detail] = tried.outcome;
    if (step.scope != scope || result == Result::pass) continue;
    if (is_everyday_variant(step.memory) && result == Result::fail) {
      collectives = Verdict::partial;
      collective_failed = true;
    }
    if (!is_plain_device(step.memory)) continue;
    if (is_point_to_point(step.operation)) point_to_point = std::min(point_to_point, result);
    if (!is_core_collective(step.operation)) continue;
    if (is_failure(result)) {
      collectives = Verdict::partial;
      collective_failed = collective_failed || result == Result::fail;
    } else if (transfers.emulated && result == Result::inconclusive && tried.settled &&
               !tried.passed && prediction.answer(step.operation) == Answer::yes) {
      only_predicted = true;
    } else {
      collectives = std::min(collectives, Verdict::unknown);
    }
  }
  ScopeVerdict verdict{
      Verdict::unknown, transfers.evidence(), true, prediction.transport,
      scope == Scope::within_node ? transfers.size.on_a_node : transfers.size.ranks};
  if (transfers.failed_control(scope) != nullptr) return verdict;
  if (point_to_point == Result::fail) verdict.verdict = Verdict::no;
  if (point_to_point == Result::pass) verdict.verdict = collectives;
  if (point_to_point == Result::host_access_only && prediction.point_to_point == Answer::no) {
    verdict.verdict = Verdict::no;
    verdict.evidence = Evidence::files;
  }
  if (verdict.verdict == Verdict::yes && only_predicted) verdict.evidence = Evidence::files;
  if (verdict.verdict == Verdict::partial && transfers.cpu_reads_device && !collective_failed)
    verdict.evidence = Evidence::files;
  // A pass says nothing of a fault that the job was too small to meet.
  if (verdict.verdict == Verdict::yes && fails(prediction.verdict()) &&
      (verdict.ranks < prediction.fails_from.ranks ||
       transfers.size.on_a_node < prediction.fails_from.on_a_node))
    std::tie(verdict.verdict, verdict.evidence) = std::pair(prediction.verdict(), Evidence::files);
  return verdict;
}

/// A scope that was not tested keeps a good prediction only if the other did as well as foreseen.
void add_verdicts(Assessment& it, Evidence of_prediction) {
  const Transfers& transfers = it.transfers;
  const bool reached = transfers.reached_device();
  it.overall = reached ? ScopeVerdict{Verdict::yes, Evidence::device, true}
                       : ScopeVerdict{it.launched() ? Verdict::unknown : it.prediction.verdict(),
                                      of_prediction};
  bool upheld = reached || !it.launched();
  for (const Scope scope : all_of<Scope>()) {
    const Path& path = it.prediction.path(scope);
    ScopeVerdict& verdict = scope == Scope::within_node ? it.within_node : it.between_nodes;
    verdict = {path.verdict(), of_prediction, false, path.transport};
    const bool attempted = transfers.scopes.empty() ? it.launched() && scope == Scope::within_node
                                                    : has(transfers.scopes, scope);
    if (attempted) verdict.verdict = Verdict::unknown;
    if (!attempted || !reached) continue;
    verdict = judge_scope(transfers, scope, path);
    if (std::tie(verdict.verdict, verdict.evidence) <=
        std::tie(it.overall.verdict, it.overall.evidence))
      it.overall = verdict;
    upheld = upheld && verdict.verdict != Verdict::unknown && verdict.verdict >= path.verdict();
  }
  for (ScopeVerdict* verdict : {&it.within_node, &it.between_nodes}) {
    if (!verdict->tested && sends_work(verdict->verdict) && !upheld)
      verdict->verdict = Verdict::unknown;
  }
}

bool query_answered(const Facts& facts, Backend backend) {
  return std::ranges::any_of(facts.runs, [&](const Run& run) {
    const RankLog* rank =
        is_launch(run.purpose) ? nullptr : answered_query(facts, run.purpose, backend);
    return (run.info && run.info->cuda_support) ||
           (rank != nullptr && (rank->claim || rank->ucx_memory_types));
  });
}

Assessment assess_one(const Facts& facts, Backend backend, Change change, Prediction prediction,
                      bool queried) {
  Assessment it{backend, std::move(change), std::move(prediction)};
  it.transfers = read_transfers(facts, backend, it.change, it.prediction);
  it.failure_at_end = it.transfers.failure_at_end();
  add_verdicts(it, queried && !it.launched() ? Evidence::query : Evidence::files);
  return it;
}

/// Those that the user named; else those of the node's GPUs; else CUDA and any that the stack shows
/// signs of.
bool is_asked(const Facts& facts, Backend backend, const Prediction& prediction) {
  const Question& question = facts.question;
  if (has(question.required, backend)) return true;
  if (!question.backends.empty()) return has(question.backends, backend);
  if (!std::ranges::all_of(facts.node.gpus, &Gpu::integrated))
    return facts.node.count_gpus(backend) > 0;
  return backend == Backend::cuda || prediction.built.answer == Answer::yes ||
         std::ranges::any_of(transports(), [&](const Transport& one) {
           return one.has_gpu_code != nullptr && one.has_gpu_code(facts, backend);
         });
}

}  // namespace

Change forwarded(Change change, const Facts& facts, Backend backend) {
  const LauncherType& type = type_of(facts.launcher.kind);
  if (type.forward_option.empty() || !spans_nodes(facts)) return change;
  Words names = unforwarded_settings(facts, backend);
  for (const auto& [name, value] : change.env) {
    if (!type.forwards_by_itself(facts, name)) add_once(names, name);
  }
  for (const std::string& name : names) {
    if (!has(change.launcher_args, name) && !has(change.unset, name))
      append(change.launcher_args, {type.forward_option, name});
  }
  return change;
}

Assessment assess_under(const Facts& facts, Backend backend, const Change& change) {
  return assess_one(facts, backend, change, predict(facts_under(facts, change), backend), false);
}

const Path& Assessment::deciding_path() const {
  if (!launched()) return prediction.worse_path();
  const bool between =
      between_nodes.tested && (!within_node.tested || between_nodes.verdict < within_node.verdict);
  return between ? prediction.between : prediction.within;
}

OperationAnswers Assessment::operations() const {
  OperationAnswers answers = prediction.operations();
  for (const auto& [operation, seen] : transfers.operations()) {
    // Only the emulator's limits are a reason to fall back on a predicted yes.
    Answer& answer = answers[operation];
    if (seen != Answer::unknown || (answer == Answer::yes && !transfers.emulated)) answer = seen;
  }
  return answers;
}

Assessments assess(const Facts& facts) {
  Assessments all;
  for (const Backend backend : all_of<Backend>()) {
    Prediction prediction = predict(facts, backend);
    const bool asked = is_asked(facts, backend, prediction);
    BackendAssessment& one = all.emplace_back(
        BackendAssessment{asked, assess_one(facts, backend, {}, std::move(prediction),
                                            asked && query_answered(facts, backend))});
    // No setting builds support in.
    if (!facts.mpi || one.own.overall.verdict == Verdict::yes ||
        one.own.prediction.built.answer == Answer::no)
      continue;
    for (CandidateFix& fix : candidate_fixes(facts, backend)) {
      Change change = forwarded(std::move(fix.change), facts, backend);
      if (!change.empty())
        one.fixes.push_back(
            assess_one(facts, backend, std::move(change), std::move(fix.prediction), false));
    }
  }
  return all;
}

}  // namespace gmd::inline diagnose
