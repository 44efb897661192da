#include "diagnose/plan/plan.h"

#include "diagnose/speed/bench.h"
#include "diagnose/speed/route.h"
#include "diagnose/speed/tune.h"
#include "rules/descriptors.h"

namespace gmd::inline diagnose {
namespace {

/// Each crash costs a launch. This covers every operation outside the verdict crashing in turn.
constexpr std::size_t kMostLaunches = all_of<Operation>().size();
constexpr std::size_t kMostFixTrials = 3;
constexpr int kMostFalseStarts = 3;

bool has_run(const Facts& facts, Purpose purpose, Backend backend) {
  return std::any_of(facts.runs.begin(), facts.runs.end(), [&](const Run& run) {
    return run.purpose == purpose && (run.backend == backend || purpose == Purpose::info);
  });
}

/// Nothing of this kind has been launched yet, or only with a false start that deserves another
/// try.
bool awaits_start(const Facts& facts, const Request& request) {
  int false_starts = 0;
  bool started = false;
  for (const Run& run : facts.runs) {
    if (run.purpose != request.purpose || run.backend != request.backend ||
        run.change != request.change)
      continue;
    started = !crashed_in_init(run) || ++false_starts >= kMostFalseStarts;
  }
  return !started;
}

/// Without an emulator, a launch needs a GPU here, or the user's word that ranks have
/// one.
bool can_probe(const Facts& facts, Backend backend) {
  if (row_of(backend).emulated) return true;
  const auto& gpus = facts.node.gpus;
  const bool has_gpu =
      std::any_of(gpus.begin(), gpus.end(), [&](const Gpu& gpu) { return gpu.backend == backend; });
  return facts.question.device == DeviceMode::real ||
         (facts.question.device == DeviceMode::automatic && has_gpu);
}

/// The steps that are still open and could change the answer, each after its control on host
/// buffers.
std::vector<Step> open_steps(const Facts& facts, const Assessment& it) {
  const Transfers& transfers = it.transfers;
  const Verdict verdict = it.tested();
  // Without point-to-point, the other operations cannot make it a `yes`.
  const bool untestable =
      std::any_of(transfers.results.begin(), transfers.results.end(), [](const auto& entry) {
        const auto& [step, result, route, detail] = entry.second.outcome;
        return entry.second.settled && result == Result::inconclusive &&
               step.memory == Memory::device && is_point_to_point(step.operation);
      });
  std::vector<Step> wanted;
  for (const auto& [index, tried] : transfers.results) {
    const Step step = tried.outcome.step;
    // A failure is believed only once its control has settled.
    const auto control =
        transfers.results.find(index_of({step.operation, Memory::host, step.bytes, step.scope}));
    if (tried.outcome.result == Result::fail && step.memory == Memory::device &&
        control != transfers.results.end() && !control->second.settled && verdict != Verdict::no)
      wanted.push_back(step);
    if (tried.settled || step.memory == Memory::host) continue;
    const bool gated =
        step.memory == Memory::device && has(facts.question.operations, step.operation);
    // Under a `partial` most of these would crash, each at the cost of a launch.
    const bool is_foreseen = verdict == Verdict::partial && !is_core(step.operation) &&
                             it.prediction.path(step.scope).answer(step.operation) == Answer::no;
    if (!transfers.failed_at_some_size(step) &&
        ((verdict != Verdict::no && !untestable && !is_foreseen) || gated))
      wanted.push_back(step);
  }
  std::vector<Step> steps;
  for (const auto& [index, tried] : transfers.results) {
    const Step step = tried.outcome.step;
    const bool is_control = step.memory == Memory::host &&
                            std::any_of(wanted.begin(), wanted.end(), [&](const Step& other) {
                              return other.scope == step.scope &&
                                     (other.operation == step.operation ||
                                      (step.operation == Operation::send_recv && step.bytes == 8));
                            });
    if (is_control || has(wanted, step)) steps.push_back(step);
  }
  return steps;
}

/// Two launches in a row that settle nothing will not be followed by a third that does.
bool is_stuck(const Transfers& transfers) {
  const auto& counts = transfers.settled_after;
  return counts.size() >= 3 && counts[counts.size() - 3] == counts.back();
}

/// The scheduler's launcher may lack the plug-in, or the resources, that this job needs.
bool needs_spare_launcher(const Facts& facts, const Run& last) {
  const auto node_is_broken = [](const RankLog& rank) { return !rank.load_error.empty(); };
  return facts.spare_launcher.kind != LauncherKind::none && !last.spare_launcher &&
         last.change.empty() && !formed_one_job(last) &&
         std::none_of(last.ranks.begin(), last.ranks.end(), node_is_broken);
}

std::optional<Request> next_transfers(const Facts& facts, const Assessment& it) {
  const Transfers& transfers = it.transfers;
  Request request{Purpose::transfer, it.backend, all_steps(), it.change};
  if (awaits_start(facts, request)) {
    if (!transfers.results.empty()) request.steps = open_steps(facts, it);
    // Where sends should fail, one size of the rest will do. If they pass, a second launch follows.
    std::erase_if(request.steps, [&](const Step& step) {
      return !is_core(step.operation) && step.bytes != 64 * kKiB && transfers.results.empty() &&
             it.prediction.path(step.scope).point_to_point == Answer::no;
    });
    return request;
  }
  const Run& last = *transfers.runs.back();
  request.spare_launcher = needs_spare_launcher(facts, last);
  if (request.spare_launcher) return request;
  if (!formed_one_job(last) || rank_without_device(last) != nullptr ||
      last.ending == Ending::timed_out || transfers.runs.size() >= kMostLaunches ||
      is_stuck(transfers))
    return std::nullopt;
  request.steps = open_steps(facts, it);
  return request.steps.empty() ? std::nullopt : std::optional(request);
}

/// A fix is worth a launch where the user's own launch reached a device, or failed for a cause with
/// a fix.
std::optional<Request> next_fix_trial(const Facts& facts, const BackendAssessment& assessed) {
  const Assessment& own = assessed.own;
  const Run& last = *own.transfers.runs.back();
  const bool no_known_fault = own.prediction.verdict() == Verdict::yes;
  if (!facts.question.try_fix || rank_without_device(last) != nullptr ||
      last.ending == Ending::timed_out)
    return std::nullopt;
  // One pass would prove no cure for a fault that comes and goes.
  if (own.transfers.is_intermittent() && no_known_fault) return std::nullopt;
  const bool setting_stops_start =
      std::ranges::any_of(own.prediction.within.causes, [](const Finding& one) {
        return one.id == FindingId::setting_invalid || one.id == FindingId::setting_effect_unknown;
      });
  if (own.tested() == Verdict::unknown &&
      (own.transfers.results.empty() ? !setting_stops_start : no_known_fault))
    return std::nullopt;
  for (std::size_t i = 0; i < std::min(assessed.fixes.size(), kMostFixTrials); ++i) {
    const Assessment& trial = assessed.fixes[i];
    if (auto request = next_transfers(facts, trial)) return request;
    if ((trial.tested() == Verdict::yes && !trial.failure_at_end) ||
        (trial.tested() == Verdict::unknown && trial.prediction.verdict() == Verdict::yes))
      break;
  }
  return std::nullopt;
}

/// Where the files foresee the failure, its fix is tried beside the first launch. That is only for
/// the emulator under the MPI's own launcher, where two jobs share no GPU and need no queue.
std::optional<Request> early_fix_trial(const Facts& facts, const BackendAssessment& assessed) {
  const Question& question = facts.question;
  const bool emulates =
      question.device == DeviceMode::emulated || (question.device == DeviceMode::automatic &&
                                                  facts.node.count_gpus(assessed.own.backend) == 0);
  if (!question.try_fix || !emulates || assessed.own.launched() || assessed.fixes.empty() ||
      !fails(assessed.own.prediction.within.verdict()) || facts.launcher.given ||
      facts.node.allocation != Scheduler::none || job_ranks(facts) != 2 ||
      !facts.node.limits.empty())
    return std::nullopt;
  return next_transfers(facts, assessed.fixes.front());
}

/// Only a real driver shows what the order does, so this costs the emulator no launch.
std::optional<Request> late_device_launch(const Facts& facts, const Assessment& own) {
  Request request{Purpose::late_device, own.backend, all_steps()};
  if (own.tested() != Verdict::yes || facts.question.bench || facts.question.tune_seconds > 0 ||
      !awaits_start(facts, request) ||
      (facts.question.device != DeviceMode::real && own.transfers.emulated))
    return std::nullopt;
  std::erase_if(request.steps, [](const Step& step) {
    return step.operation != Operation::send_recv ||
           (step.memory != Memory::host && step.memory != Memory::device);
  });
  return request;
}

Change support_off(const Mpi& mpi, Backend backend) {
  const Product& product = product_of(mpi);
  if (product.support_off != nullptr) return product.support_off(mpi);
  for (const GpuSwitch& one : product.switches) {
    if (one.backend.value_or(backend) == backend) return {.env = {{one.name, "0"}}};
  }
  return {};
}

std::optional<Request> next_bench_launch(const Facts& facts, const Assessment& own) {
  const Request on{
      .purpose = Purpose::bench, .backend = own.backend, .timed = what_to_time(own).first};
  if (!facts.question.bench || on.timed.empty()) return std::nullopt;
  if (awaits_start(facts, on)) return on;
  const Request off{.purpose = Purpose::bench,
                    .backend = own.backend,
                    .change = support_off(facts.mpi.value(), own.backend),
                    .timed = {Buffers::host}};
  return has(on.timed, Buffers::device) && awaits_start(facts, off) ? std::optional(off)
                                                                    : std::nullopt;
}

std::optional<Request> next_cure_trial(const Facts& facts, const Assessment& own) {
  const std::optional<Trial> trial = find_cure(facts, own).trial;
  return trial && !trial->open.empty() ? std::optional(trial->request()) : std::nullopt;
}

std::optional<Request> next_launch(const Facts& facts, const BackendAssessment& assessed) {
  auto launch = next_transfers(facts, assessed.own);
  if (!launch) launch = next_fix_trial(facts, assessed);
  if (!launch) launch = next_cure_trial(facts, assessed.own);
  if (!launch) launch = next_cure_trial(facts, working_settings(assessed));
  if (!launch) launch = late_device_launch(facts, assessed.own);
  if (!launch) launch = next_bench_launch(facts, assessed.own);
  return launch;
}

}  // namespace

std::vector<Request> next_requests(const Facts& facts, const Assessments& assessments) {
  std::vector<Request> requests;
  if (!facts.mpi || facts.question.depth == Depth::files) return requests;
  const bool launches =
      facts.question.depth == Depth::live && facts.launcher.kind != LauncherKind::none;
  const auto ask = [&](Purpose purpose, Backend backend) {
    if (!has_run(facts, purpose, backend)) requests.push_back({purpose, backend});
  };
  for (const BackendAssessment& assessed : assessments) {
    const Backend backend = assessed.own.backend;
    const Prediction& prediction = assessed.own.prediction;
    // One backend at a time: two jobs would compete for cores and for a GPU.
    if (!assessed.asked || !can_probe(facts, backend) || !requests.empty()) continue;
    if (const auto launch = launches ? next_launch(facts, assessed) : std::nullopt)
      requests.push_back(*launch);
    if (const auto trial = launches ? early_fix_trial(facts, assessed) : std::nullopt)
      requests.push_back(*trial);
    if (facts.ucx && (prediction.within.uses_ucx || prediction.between.uses_ucx) &&
        prediction.between.link.answer != Answer::no)
      ask(Purpose::ucx_query, backend);
    if (!launches) ask(Purpose::mpi_query, backend);  // ranks make the same calls
  }
  if (!facts.mpi->info_program.empty()) ask(Purpose::info, Backend::cuda);
  if (const auto launch = requests.empty() ? next_tuning_launch(facts, assessments) : std::nullopt)
    requests.push_back(*launch);
  for (Request& request : requests) {
    if (is_launch(request.purpose) && std::ranges::any_of(facts.runs, &Run::spare_launcher))
      request.spare_launcher = true;
  }
  return requests;
}

}  // namespace gmd::inline diagnose
