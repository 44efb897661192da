#include "diagnose/plan.h"

#include "diagnose/bench.h"
#include "diagnose/remedy.h"
#include "diagnose/ucx.h"

namespace gmd::inline diagnose {
namespace {

/// Each crash costs a launch. This covers every operation outside the verdict crashing in turn.
constexpr std::size_t kMostLaunches = 24;
constexpr std::size_t kMostFixTrials = 3;
constexpr int kMostFalseStarts = 3;

bool has_run(const Facts& facts, Purpose purpose, Backend backend) {
  return std::any_of(facts.runs.begin(), facts.runs.end(), [&](const Run& run) {
    return run.purpose == purpose && (run.backend == backend || purpose == Purpose::info);
  });
}

/// Level Zero has no emulator, so a launch needs a GPU here, or the user's word that ranks have
/// one.
bool can_probe(const Facts& facts, Backend backend) {
  if (backend != Backend::level_zero) return true;
  const auto& gpus = facts.node.gpus;
  const bool has_gpu =
      std::any_of(gpus.begin(), gpus.end(), [&](const Gpu& gpu) { return gpu.backend == backend; });
  return facts.question.device == DeviceMode::real ||
         (facts.question.device == DeviceMode::automatic && has_gpu);
}

bool same_case(const Step& left, const Step& right) {
  return left.operation == right.operation && left.memory == right.memory &&
         left.scope == right.scope;
}

/// The steps that are still open and could change the answer, each after its control on host
/// buffers.
std::vector<Step> open_steps(const Facts& facts, const Transfers& transfers,
                             const Prediction& prediction) {
  const Verdict verdict = tested_verdict(transfers, prediction).verdict;
  // Without point-to-point, the other operations cannot make it a `yes`.
  const bool untestable =
      std::any_of(transfers.cells.begin(), transfers.cells.end(), [](const auto& entry) {
        const auto& [step, result, route, detail] = entry.second.outcome;
        return entry.second.settled && result == Result::inconclusive &&
               step.memory == Memory::device && is_point_to_point(step.operation);
      });
  std::vector<Step> wanted;
  for (const auto& [index, cell] : transfers.cells) {
    const Step step = cell.outcome.step;
    if (cell.settled || step.memory == Memory::host) continue;
    const bool gated =
        step.memory == Memory::device && has(facts.question.operations, step.operation);
    const bool failed_at_another_size =
        std::any_of(transfers.cells.begin(), transfers.cells.end(), [&](const auto& other) {
          return other.second.outcome.result == Result::fail &&
                 same_case(other.second.outcome.step, step);
        });
    if (!failed_at_another_size && ((verdict != Verdict::no && !untestable) || gated))
      wanted.push_back(step);
  }
  std::vector<Step> steps;
  for (const auto& [index, cell] : transfers.cells) {
    const Step step = cell.outcome.step;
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

std::size_t count_settled(const Transfers& transfers) {
  return static_cast<std::size_t>(std::count_if(transfers.cells.begin(), transfers.cells.end(),
                                                [](auto& entry) { return entry.second.settled; }));
}

/// Two launches in a row that settle nothing will not be followed by a third that does.
bool is_stuck(const Facts& facts, const Transfers& transfers, const Request& request,
              const Prediction& prediction) {
  if (transfers.runs.size() < 3) return false;
  Facts earlier = facts;
  earlier.runs.resize(
      static_cast<std::size_t>(transfers.runs[transfers.runs.size() - 2] - facts.runs.data()));
  return count_settled(read_transfers(earlier, request.backend, request.change, prediction)) ==
         count_settled(transfers);
}

/// The scheduler's launcher may lack the plug-in, or the resources, that this job needs.
bool needs_spare_launcher(const Facts& facts, const Run& last) {
  const auto node_is_broken = [](const RankLog& rank) { return !rank.load_error.empty(); };
  return facts.spare_launcher.kind != LauncherKind::none && !last.spare_launcher &&
         last.change.empty() && !formed_one_job(last) &&
         std::none_of(last.ranks.begin(), last.ranks.end(), node_is_broken);
}

/// The next launch under `change`, if any. `verdict` is that of the launches so far.
std::optional<Request> next_launch(const Facts& facts, Backend backend, const Change& change,
                                   Verdict& verdict) {
  const Prediction prediction =
      change.empty() ? predict(facts, backend) : predict(changed(facts, change), backend);
  const Transfers transfers = read_transfers(facts, backend, change, prediction);
  Request request{Purpose::transfer, backend, all_steps(), change};
  verdict = tested_verdict(transfers, prediction).verdict;
  if (transfers.runs.empty()) return request;
  const Run& last = *transfers.runs.back();
  const auto false_starts = std::count_if(transfers.runs.begin(), transfers.runs.end(),
                                          [](const Run* run) { return tripped_at_start(*run); });
  if (tripped_at_start(last) && false_starts < kMostFalseStarts) {
    if (!transfers.cells.empty()) request.steps = open_steps(facts, transfers, prediction);
    return request;
  }
  if (needs_spare_launcher(facts, last)) {
    request.spare_launcher = true;
    return request;
  }
  if (!formed_one_job(last) || rank_without_device(last) != nullptr ||
      last.ending == Ending::timed_out || transfers.runs.size() >= kMostLaunches ||
      is_stuck(facts, transfers, request, prediction)) {
    return std::nullopt;
  }
  request.steps = open_steps(facts, transfers, prediction);
  return request.steps.empty() ? std::nullopt : std::optional(request);
}

/// A fix is worth a launch where the user's own launch reached a device, or failed for a cause with
/// a fix.
std::optional<Request> next_fix_trial(const Facts& facts, Backend backend, Verdict own) {
  if (own == Verdict::yes || !facts.question.try_fix) return std::nullopt;
  const Prediction prediction = predict(facts, backend);
  const Transfers transfers = read_transfers(facts, backend, {}, prediction);
  if (rank_without_device(*transfers.runs.back()) != nullptr ||
      transfers.runs.back()->ending == Ending::timed_out)
    return std::nullopt;
  // One pass would prove no cure for a fault that comes and goes.
  if (transfers.is_intermittent() && prediction.verdict() == Verdict::yes) return std::nullopt;
  const bool setting_stops_start =
      std::any_of(prediction.within.causes.begin(), prediction.within.causes.end(),
                  [](const Finding& cause) { return cause.id == FindingId::setting_invalid; });
  if (own == Verdict::unknown &&
      (transfers.cells.empty() ? !setting_stops_start : prediction.verdict() == Verdict::yes))
    return std::nullopt;
  std::vector<Change> candidates = candidate_changes(facts, backend);
  candidates.resize(std::min(candidates.size(), kMostFixTrials));
  for (const Change& change : candidates) {
    Verdict verdict = Verdict::unknown;
    if (auto request = next_launch(facts, backend, change, verdict)) return request;
    const bool crashed = read_transfers(facts, backend, change, {}).failure_at_end().has_value();
    if ((verdict == Verdict::yes && !crashed) || verdict == Verdict::unknown) break;
  }
  return std::nullopt;
}

/// Only a real driver shows what the order does, so this costs the emulator no launch.
std::optional<Request> late_device_launch(const Facts& facts, Backend backend, Verdict verdict) {
  if (verdict != Verdict::yes || facts.question.bench ||
      has_run(facts, Purpose::late_device, backend) ||
      (facts.question.device != DeviceMode::real &&
       read_transfers(facts, backend, {}, {}).emulated))
    return std::nullopt;
  Request request{Purpose::late_device, backend, all_steps()};
  std::erase_if(request.steps, [](const Step& step) {
    return step.operation != Operation::send_recv || step.memory > Memory::device;
  });
  return request;
}

void add_queries(std::vector<Request>& requests, const Facts& facts, Backend backend,
                 bool launches) {
  const auto add = [&](Purpose purpose) {
    if (!has_run(facts, purpose, backend)) requests.push_back({purpose, backend});
  };
  const Prediction prediction = predict(facts, backend);
  if (facts.ucx && (prediction.within.uses_ucx || prediction.between.uses_ucx) &&
      prediction.between.link.answer != Answer::no)
    add(Purpose::ucx_query);
  if (!launches) add(Purpose::mpi_query);  // ranks make the same calls
}

}  // namespace

std::vector<Backend> asked_backends(const Facts& facts) {
  const bool has_gpus = std::any_of(facts.node.gpus.begin(), facts.node.gpus.end(),
                                    [](const Gpu& gpu) { return !gpu.integrated; });
  std::vector<Backend> asked;
  for (const Backend backend : all_of<Backend>()) {
    bool wanted = has(facts.question.backends, backend);
    if (facts.question.backends.empty() && has_gpus) wanted = facts.node.count_gpus(backend) > 0;
    if (facts.question.backends.empty() && !has_gpus) {
      wanted = backend == Backend::cuda || predict(facts, backend).built.answer == Answer::yes ||
               UcxRules(facts, backend).has_module();
    }
    if (wanted || has(facts.question.required, backend)) asked.push_back(backend);
  }
  return asked;
}

bool is_replaced_by_another_try(const Run& run, int starts) {
  return run.purpose != Purpose::transfer && tripped_at_start(run) && starts < kMostFalseStarts;
}

std::vector<Request> next_requests(const Facts& facts) {
  std::vector<Request> requests;
  if (!facts.mpi || facts.question.depth == Depth::files) return requests;
  const bool launches =
      facts.question.depth == Depth::live && facts.launcher.kind != LauncherKind::none;
  for (const Backend backend : asked_backends(facts)) {
    if (!can_probe(facts, backend)) continue;
    // One launch at a time: two jobs would compete for cores and for a GPU.
    Verdict verdict = Verdict::unknown;
    auto launch = launches ? next_launch(facts, backend, {}, verdict) : std::nullopt;
    if (launches && !launch) launch = next_fix_trial(facts, backend, verdict);
    if (launches && !launch) launch = late_device_launch(facts, backend, verdict);
    if (launches && !launch) launch = next_bench_launch(facts, backend);
    if (launch) {
      launch->spare_launcher =
          launch->spare_launcher || std::any_of(facts.runs.begin(), facts.runs.end(),
                                                [](const Run& run) { return run.spare_launcher; });
      requests.push_back(*launch);
    }
    add_queries(requests, facts, backend, launches);
    if (!requests.empty()) break;
  }
  if (!facts.mpi->info_program.empty() && !has_run(facts, Purpose::info, Backend::cuda))
    requests.push_back({Purpose::info});
  return requests;
}

}  // namespace gmd::inline diagnose
