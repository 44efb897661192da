#include "diagnose/observe/transfers.h"

#include <set>

#include "model/capability.h"

namespace gmd::inline diagnose {
namespace {

void keep_earlier_failure(StepResult& tried) {
  auto& [step, result, route, detail] = tried.outcome;
  if (!tried.passed) return;
  if (result == Result::fail || !tried.unproven_failure.empty()) {
    tried.outcome = {step, Result::fail, Route::unknown,
                     "it fails in only some launches: " +
                         (result == Result::fail ? detail : tried.unproven_failure)};
  } else if (tried.saw_wrong_data) {
    tried.outcome = {step, Result::inconclusive, Route::unknown,
                     "the data was right in one launch, and wrong in one that had other trouble"};
  }
}

/// Wrong data in a timed job takes the place of the step that is most like its work.
void add_timed_failures(StepResults& results, const Run& run) {
  for (const Timing& timing : run.timings) {
    if (!timing.wrong_data || timing.workload == Workload::plain_copy) continue;
    const Operation operation = pick(
        timing.workload,
        {{Workload::window, Operation::isend_irecv}, {Workload::allreduce, Operation::allreduce}},
        Operation::send_recv);
    const Memory memory =
        pick(timing.buffers, {{Buffers::host, Memory::host}, {Buffers::staged, Memory::pinned}},
             Memory::device);
    StepResult* closest = nullptr;
    for (auto& [index, tried] : results) {
      const Step& step = tried.outcome.step;
      if (step.operation == operation && step.memory == memory && step.scope == timing.scope &&
          (closest == nullptr || step.bytes <= timing.bytes))
        closest = &tried;
    }
    if (closest == nullptr) continue;
    closest->passed = closest->passed && closest->outcome.step.bytes == timing.bytes;
    closest->outcome = {{operation, memory, timing.bytes, timing.scope},
                        Result::fail,
                        Route::unknown,
                        "wrong data in a timed job"};
  }
}

JobSize size_of(const Run& run) {
  JobSize size;
  std::map<std::string, int> on_host;
  for (const std::string& host : run.rank_hosts())
    size = {size.ranks + 1, std::max(size.on_a_node, ++on_host[host])};
  return size;
}

/// An operation says nothing about GPUs unless it works on host buffers.
void apply_controls(Transfers& transfers) {
  for (const auto& [index, control] : transfers.results) {
    const Step& host = control.outcome.step;
    // A control is skipped where the MPI lacks the function, and so are the other steps.
    if (host.memory != Memory::host || !control.settled ||
        has(std::array{Result::pass, Result::skipped}, control.outcome.result))
      continue;
    for (auto& [other, tried] : transfers.results) {
      const Step step = tried.outcome.step;
      if (step.memory == Memory::host || step.scope != host.scope ||
          (step.operation != host.operation && !is_core(host.operation)))
        continue;
      tried = {{step, Result::skipped, Route::unknown, "host buffers fail too"}, true};
    }
  }
}

/// Where the CPU can read device memory, correct data proves nothing by itself. Point-to-point
/// needs the witness. It misleads for the rest, which are held against the files instead.
void apply_witness(Transfers& transfers, const Prediction& prediction) {
  std::set<Scope> unaware;
  for (auto& [index, tried] : transfers.results) {  // point-to-point comes first
    auto& [step, result, route, detail] = tried.outcome;
    if (result != Result::pass ||
        has(std::array{Memory::host, Memory::managed, Memory::pinned}, step.memory))
      continue;
    // UCX does not ask again about virtual memory that it has seen mapped.
    const bool must_ask = is_point_to_point(step.operation) && step.memory != Memory::vmm;
    if (must_ask ? !tried.witnessed : unaware.contains(step.scope)) {
      result = Result::host_access_only;
      detail = "the data arrived, but the MPI was not seen to recognise device memory";
      if (is_plain_device(step.memory)) unaware.insert(step.scope);
    } else if (!is_point_to_point(step.operation) &&
               prediction.path(step.scope).answer(step.operation) == Answer::no) {
      result = Result::host_access_only;
      detail = "the data arrived, and the files show that the CPU moved it";
    }
  }
}

}  // namespace

Transfers read_transfers(const Facts& facts, Backend backend, const Change& change,
                         const Prediction& prediction, Purpose purpose) {
  Transfers transfers;
  for (const Run& run : facts.runs) {
    if (run.purpose != purpose || run.backend != backend || run.change != change) continue;
    transfers.runs.push_back(&run);
    for (const RankLog& rank : run.ranks) {
      // Where the record is lost, nothing shows that the device was real.
      transfers.emulated = transfers.emulated || !rank.device || rank.device->emulated;
      transfers.cpu_reads_device = transfers.cpu_reads_device || rank.cpu_reads_device;
    }
    if (!formed_one_job(run)) continue;
    const JobSize size = size_of(run);
    if (size.ranks > transfers.size.ranks) transfers.size = size;
    if (size.on_a_node > 1) add_once(transfers.scopes, Scope::within_node);
    if (size.on_a_node < size.ranks) add_once(transfers.scopes, Scope::between_nodes);
    for (const Step& step : all_steps()) {
      if (has(transfers.scopes, step.scope))
        transfers.results.try_emplace(index_of(step), StepResult{{step}});
    }
  }
  for (const Run* run : transfers.runs) {
    add_launch(transfers.results, facts, *run, prediction);
    transfers.settled_after.push_back(
        std::ranges::count_if(transfers.results, [](auto& entry) { return entry.second.settled; }));
  }
  for (const Run& run : facts.runs) {
    if (run.backend == backend && run.change == change) add_timed_failures(transfers.results, run);
  }
  for (auto& [index, tried] : transfers.results) keep_earlier_failure(tried);
  apply_controls(transfers);
  if (transfers.cpu_reads_device) apply_witness(transfers, prediction);
  return transfers;
}

std::optional<std::string> Transfers::failure_at_end() const {
  const auto got_there = [](const RankLog& rank) { return rank.phase >= Phase::finalizing; };
  for (const Run* run : runs) {
    if (!formed_one_job(*run)) continue;
    for (const RankLog& rank : run->ranks) {
      if (got_there(rank) && rank.death) return describe(*rank.death);
    }
    if (std::ranges::all_of(run->ranks, got_there) &&
        (run->ending != Ending::exited || run->status != 0))
      return describe_ending(*run);
  }
  return std::nullopt;
}

Route Transfers::route(Scope scope) const {
  std::vector<OperationResult> large;
  for (const auto& [index, tried] : results) {
    if (shows_route(tried.outcome.step)) large.push_back(tried.outcome);
  }
  return route_of_large_sends(large, scope);
}

bool Transfers::is_intermittent() const {
  return std::ranges::any_of(results, [](const auto& entry) {
    return entry.second.is_intermittent() && entry.second.outcome.step.decides_verdict();
  });
}

bool Transfers::failed_at_some_size(const Step& step) const {
  return std::ranges::any_of(results, [&](const auto& entry) {
    const OperationResult& other = entry.second.outcome;
    return other.result == Result::fail && other.step.operation == step.operation &&
           other.step.memory == step.memory && other.step.scope == step.scope;
  });
}

const StepResult* Transfers::failed_control(Scope scope) const {
  for (const auto& [index, tried] : results) {
    const Step& step = tried.outcome.step;
    const Result result = tried.outcome.result;
    if (step.scope == scope && step.is_core_control() &&
        (result == Result::fail || result == Result::inconclusive))
      return &tried;
  }
  return nullptr;
}

bool Transfers::reached_device() const {
  return std::ranges::any_of(results, [](const auto& entry) {
    return entry.second.outcome.step.memory != Memory::host &&
           entry.second.outcome.result != Result::skipped;
  });
}

OperationAnswers Transfers::operations() const {
  OperationAnswers seen;
  for (const auto& [index, tried] : results) {
    if (tried.outcome.step.memory != Memory::device) continue;
    const Answer answer = answer_of(tried.outcome.result, Verdict::yes);
    Answer& worst = seen.try_emplace(tried.outcome.step.operation, answer).first->second;
    worst = std::min(worst, answer);
  }
  return seen;
}

}  // namespace gmd::inline diagnose
