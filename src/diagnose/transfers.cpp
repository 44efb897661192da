#include "diagnose/transfers.h"

#include <csignal>
#include <cstring>
#include <set>

namespace gmd::inline diagnose {
namespace {

/// What the ranks said about one step of one launch.
struct Testimony {
  std::vector<const StepEvent*> events;
  std::vector<const RankLog*> last_seen_here;  ///< ranks that never got beyond it
  std::size_t speakers = 0;                    ///< those of the ranks that are not quiet
};

bool any_event(const Testimony& testimony, const std::function<bool(const StepEvent&)>& test) {
  return std::any_of(testimony.events.begin(), testimony.events.end(),
                     [&](auto* event) { return test(*event); });
}

const StepEvent* event_with(const Testimony& testimony, Outcome outcome) {
  const auto found = std::find_if(testimony.events.begin(), testimony.events.end(),
                                  [&](auto* event) { return event->outcome == outcome; });
  return found != testimony.events.end() ? *found : nullptr;
}

/// Which of several deaths says most about the cause.
auto telling(const DeathReport& death) {
  return std::tuple(death.at_device_address, death.how != Death::stall, !death.waiting);
}

bool witnessed(const Testimony& testimony) {
  return !any_event(testimony, [](const StepEvent& event) {
    return !event.witnessed && event.outcome != Outcome::not_applicable;
  });
}

bool saw_wrong_data(const Testimony& testimony) {
  return event_with(testimony, Outcome::wrong_data) != nullptr ||
         event_with(testimony, Outcome::host_access) != nullptr;
}

bool saw_crash(const Testimony& testimony) {
  return std::ranges::any_of(testimony.last_seen_here, [](const RankLog* rank) {
    return rank->death && rank->death->how == Death::signal && rank->death->signal != SIGABRT;
  });
}

/// A failure stands even if another launch passes: a fault that comes and goes is a fault.
void merge(Cell& known, Cell latest, bool of_whole_job) {
  latest.passed = known.passed = known.passed || latest.passed;
  latest.saw_wrong_data = known.saw_wrong_data = known.saw_wrong_data || latest.saw_wrong_data;
  if (known.unproven_failure.empty()) known.unproven_failure = latest.unproven_failure;
  latest.unproven_failure = known.unproven_failure;
  if (of_whole_job && (!known.settled || latest.outcome.result == Result::fail)) known = latest;
}

void keep_earlier_failure(Cell& cell) {
  auto& [step, result, route, detail] = cell.outcome;
  if (!cell.passed) return;
  if (result == Result::fail || !cell.unproven_failure.empty()) {
    cell.outcome = {step, Result::fail, Route::unknown,
                    "it fails in only some launches: " +
                        (result == Result::fail ? detail : cell.unproven_failure)};
  } else if (cell.saw_wrong_data) {
    cell.outcome = {step, Result::inconclusive, Route::unknown,
                    "the data was right in one launch, and wrong in one that had other trouble"};
  }
}

/// Judges the steps of one launch, in order.
class LaunchReader {
 public:
  LaunchReader(const Facts& facts, const Run& run, const Prediction& prediction)
      : facts_(facts), run_(run), prediction_(prediction) {
    for (const RankLog& rank : run.ranks) {
      for (const StepEvent& event : rank.steps) {
        Testimony& testimony = steps_[index_of(event.step)];
        testimony.events.push_back(&event);
        testimony.speakers += rank.quiet ? 0 : 1;
      }
      // A quiet rank that was killed may have gone far beyond its last word.
      if (!rank.steps.empty() && rank.phase < Phase::finalizing && (!rank.quiet || rank.death)) {
        steps_[index_of(rank.steps.back().step)].last_seen_here.push_back(&rank);
      }
      pooled_ = pooled_ || rank.quiet;
      emulated_ = emulated_ || (rank.device && rank.device->emulated);
      gaps_from_start_ =
          gaps_from_start_ || (!rank.steps.empty() && rank.steps.front().gaps_before > 0);
      records_lost_ = records_lost_ || rank.records_lost;
      if (!rank.rdma_device.empty()) rdma_device_ = rank.rdma_device;
      for (const std::string& gap : rank.gaps) add_once(gaps_, gap);
    }
  }

  void merge_into(std::map<std::size_t, Cell>& cells) {
    for (const auto& [index, testimony] : steps_) {
      if (!cells.contains(index)) continue;
      Cell cell = read(testimony);
      Cell& known = cells[index];
      // A kill from outside would not strike twice in the same place.
      if (cell.unexplained && known.unexplained)
        cell = failure(testimony, "the job ended here in two launches");
      cell.passed = cell.outcome.result == Result::pass;
      cell.saw_wrong_data = !cell.passed && saw_wrong_data(testimony);
      merge(known, cell, formed_);
      if (const StepEvent* error = event_with(testimony, Outcome::mpi_error))
        earlier_errors_.push_back(error->detail);
    }
  }

 private:
  [[nodiscard]] bool is_complete(const Testimony& testimony) const {
    return formed_ && testimony.speakers >= (pooled_ ? 1 : run_.ranks.size());
  }

  [[nodiscard]] Cell read(const Testimony& testimony) const {
    const Step step = testimony.events.front()->step;
    const RankLog* dead = nullptr;
    std::size_t stalled = 0;
    for (const RankLog* rank : testimony.last_seen_here) {
      if (rank->death && rank->death->how == Death::stall) stalled += 1 + rank->alike.size();
      if (rank->death && (dead == nullptr || telling(*rank->death) > telling(*dead->death)))
        dead = rank;
    }
    const DeathReport* death = dead != nullptr ? &dead->death.value() : nullptr;
    const bool faulted = death != nullptr && death->at_device_address;
    if (const auto cell = needs_cpu_access(testimony)) return *cell;
    if (faulted || event_with(testimony, Outcome::host_access) != nullptr) {
      return failure(testimony,
                     faulted ? describe(*death) : "the MPI used device memory as host memory",
                     true);
    }
    if (const StepEvent* event = event_with(testimony, Outcome::device_error)) {
      return {{step, Result::inconclusive, Route::unknown, event->detail}, earlier_errors_.empty()};
    }
    for (const Outcome outcome : {Outcome::mpi_error, Outcome::wrong_data}) {
      if (const StepEvent* event = event_with(testimony, outcome))
        return failure(testimony, event->detail);
    }
    if (is_complete(testimony) && event_with(testimony, Outcome::unfinished) == nullptr) {
      Route route = Route::unknown;
      for (const StepEvent* event : testimony.events) route = std::max(route, event->route);
      return {.outcome = {step, Result::pass, route},
              .settled = true,
              .witnessed = witnessed(testimony)};
    }
    // A rank also stalls when its peer was killed from outside.
    if (death != nullptr && (death->how != Death::stall || stalled == run_.rank_hosts().size())) {
      if (!contains(death->library, "/emulator/")) return failure(testimony, describe(*death));
      return {{step, Result::inconclusive, Route::unknown, describe(*death)}, true};
    }
    const bool ended_here = testimony.last_seen_here.size() >= (pooled_ ? 1 : run_.ranks.size()) &&
                            run_.ending != Ending::timed_out && !records_lost_;
    return {{step, Result::inconclusive, Route::unknown,
             "the launch ended before every rank had reported"},
            false,
            ended_here};
  }

  /// The grade of a step that failed, and then passed on memory that the CPU can reach.
  [[nodiscard]] std::optional<Cell> needs_cpu_access(const Testimony& testimony) const {
    const Step step = testimony.events.front()->step;
    if (!is_complete(testimony) ||
        any_event(testimony, [](auto& event) { return !event.passes_exposed; }))
      return std::nullopt;
    // Only the CPU's access explains why other memory helps. In a pooled job the probe checks that.
    if (!pooled_ && event_with(testimony, Outcome::host_access) == nullptr) return std::nullopt;
    // A collective can ask about a buffer and still copy a part of it blindly.
    if (!is_point_to_point(step.operation)) {
      Cell cell = failure(testimony, "it works only where the CPU can reach device memory", true);
      if (cell.outcome.result == Result::fail) cell.outcome.result = Result::host_access_only;
      return cell;
    }
    if (!witnessed(testimony)) return std::nullopt;
    return Cell{{step, Result::pass, Route::unknown,
                 "the MPI recognised device memory, and chose to copy it with the CPU"},
                true};
  }

  /// A failure, unless something other than the MPI may be at fault.
  [[nodiscard]] Cell failure(const Testimony& testimony, const std::string& detail,
                             bool host_access = false) const {
    Cell cell = failure_of_whole_step(testimony, detail, host_access);
    if (!records_lost_ && is_complete(testimony)) return cell;
    // Ranks also abort, or get errors, because a peer ended the job in the step before.
    const bool first_hand = records_lost_ || saw_wrong_data(testimony) || saw_crash(testimony);
    return {.outcome = {cell.outcome.step, Result::inconclusive, Route::unknown,
                        "records are missing; " + detail},
            .unproven_failure = first_hand && cell.outcome.result == Result::fail ? detail : ""};
  }

  [[nodiscard]] Cell failure_of_whole_step(const Testimony& testimony, const std::string& detail,
                                           bool host_access) const {
    const Step step = testimony.events.front()->step;
    const auto doubt = [&](const std::string& why, bool settled) {
      return Cell{{step, Result::inconclusive, Route::unknown, why}, settled};
    };
    if (const ProcessLimit* limit = facts_.node.tight_limit();
        limit != nullptr && prediction_.path(step.scope).answer(step.operation) != Answer::no)
      return doubt(detail + ", perhaps because " + limit->text(), true);
    if (emulated_ && step.memory != Memory::host) {
      if (const std::string limit = emulator_limit(step.scope); !limit.empty())
        return doubt(limit, true);
    }
    if (any_event(testimony, [](auto& event) { return event.gaps_after > 0; })) {
      const bool own = gaps_from_start_ || any_event(testimony, [](auto& event) {
                         return event.gaps_after > event.gaps_before;
                       });
      return doubt("the emulator cannot imitate " + join(gaps_, ", "), own);
    }
    // After an error the library's state is undefined, so only the same error again is believed.
    if (!host_access && !earlier_errors_.empty() && !has(earlier_errors_, detail))
      return doubt("after another error: " + detail, false);
    return {{step, Result::fail, Route::unknown, detail}, true};
  }

  [[nodiscard]] std::string emulator_limit(Scope scope) const {
    if (const Words lacking = facts_.unemulated_of(run_.backend); !lacking.empty())
      return "the emulator lacks " + join(lacking, ", ");
    const Path& path = prediction_.path(scope);
    if (path.point_to_point == Answer::no) return "";
    for (const Finding& cause : path.causes) {
      if (cause.id == FindingId::gpu_runtime_missing) return cause.evidence.front().text;
    }
    const bool maybe_rdma = !rdma_device_.empty() && !path.shared_memory;
    return maybe_rdma
               ? "the route may use " + rdma_device_ + ", which cannot reach an emulated device"
               : "";
  }

  const Facts& facts_;
  const Run& run_;
  const Prediction& prediction_;
  const bool formed_ = formed_one_job(run_);
  std::map<std::size_t, Testimony> steps_;
  bool pooled_ = false;  ///< the first rank speaks for all
  bool emulated_ = false;
  bool gaps_from_start_ = false;
  bool records_lost_ = false;
  std::string rdma_device_;
  Words gaps_;
  Words earlier_errors_;
};

std::vector<Scope> scopes_of(const Run& run) {
  const Words ranks = run.rank_hosts();
  const std::set hosts(ranks.begin(), ranks.end());
  std::vector<Scope> scopes;
  if (hosts.size() < ranks.size()) scopes.push_back(Scope::within_node);
  if (hosts.size() > 1) scopes.push_back(Scope::between_nodes);
  return scopes;
}

/// An operation says nothing about GPUs unless it works on host buffers.
void apply_controls(Transfers& transfers) {
  for (const auto& [index, control] : transfers.cells) {
    const Step& host = control.outcome.step;
    if (host.memory != Memory::host || control.outcome.result == Result::pass || !control.settled)
      continue;
    for (auto& [other, cell] : transfers.cells) {
      const Step step = cell.outcome.step;
      if (step.memory == Memory::host || step.scope != host.scope ||
          (step.operation != host.operation && !is_core(host.operation)))
        continue;
      cell = {{step, Result::skipped, Route::unknown, "host buffers fail too"}, true};
    }
  }
}

/// Where the CPU can read device memory, correct data proves nothing by itself. Point-to-point
/// needs the witness. It misleads for the rest, which are held against the files instead.
void apply_witness(Transfers& transfers, const Prediction& prediction) {
  std::set<Scope> unaware;
  for (auto& [index, cell] : transfers.cells) {  // point-to-point comes first
    auto& [step, result, route, detail] = cell.outcome;
    if (result != Result::pass ||
        has(std::array{Memory::host, Memory::managed, Memory::pinned}, step.memory))
      continue;
    if (is_point_to_point(step.operation) ? !cell.witnessed : unaware.contains(step.scope)) {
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

bool tripped_at_start(const Run& run) {
  const auto crashed = [](const RankLog& rank) {
    return rank.phase == Phase::loaded && rank.death && rank.death->how == Death::signal;
  };
  return std::any_of(run.ranks.begin(), run.ranks.end(), crashed) &&
         std::any_of(run.ranks.begin(), run.ranks.end(),
                     [](const RankLog& rank) { return rank.world_size > 1; });
}

const RankLog* rank_without_device(const Run& run) {
  const auto found = std::find_if(run.ranks.begin(), run.ranks.end(), [](const RankLog& rank) {
    return rank.device && rank.device->status != DeviceStatus::ready;
  });
  return found != run.ranks.end() ? &*found : nullptr;
}

std::string describe(const DeathReport& death) {
  constexpr auto kSignals = std::to_array<std::pair<int, const char*>>(
      {{4, "SIGILL"}, {6, "SIGABRT"}, {7, "SIGBUS"}, {8, "SIGFPE"}, {11, "SIGSEGV"}});
  std::string text = death.how == Death::stall ? "a hang" : "a call to exit";
  for (const auto& [number, name] : kSignals) {
    if (death.how == Death::signal && death.signal == number) text = name;
  }
  if (death.at_device_address) text += " at a device address";
  if (!death.library.empty()) text += fmt::format(" in {}", file_name(death.library));
  return death.symbol.empty() ? text : text + " (" + death.symbol + ")";
}

std::string describe_ending(const Run& run) {
  const std::string_view launcher =
      run.command.empty() ? "the launcher" : file_name(run.command.front());
  switch (run.ending) {
    case Ending::exited: return fmt::format("{} exited with status {}", launcher, run.status);
    case Ending::signalled: return fmt::format("{} died of signal {}", launcher, run.status);
    case Ending::not_started:
      return fmt::format("{} could not be started: {}", launcher, std::strerror(run.status));
    case Ending::timed_out: return fmt::format("{} was stopped at the deadline", launcher);
    default: return fmt::format("{} was stopped after a rank died", launcher);
  }
}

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
    for (const Scope scope : scopes_of(run)) add_once(transfers.scopes, scope);
    for (const Step& step : all_steps()) {
      if (has(transfers.scopes, step.scope))
        transfers.cells.try_emplace(index_of(step), Cell{{step}});
    }
  }
  for (const Run* run : transfers.runs)
    LaunchReader(facts, *run, prediction).merge_into(transfers.cells);
  for (auto& [index, cell] : transfers.cells) keep_earlier_failure(cell);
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

bool Transfers::is_intermittent() const {
  return std::ranges::any_of(cells, [](const auto& entry) {
    const Step& step = entry.second.outcome.step;
    return entry.second.is_intermittent() && is_core(step.operation) &&
           is_plain_device(step.memory);
  });
}

const Cell* Transfers::failed_control(Scope scope) const {
  for (const auto& [index, cell] : cells) {
    const Step& step = cell.outcome.step;
    const bool tried =
        cell.outcome.result == Result::fail || cell.outcome.result == Result::inconclusive;
    if (step.scope == scope && step.memory == Memory::host && is_core(step.operation) && tried)
      return &cell;
  }
  return nullptr;
}

ScopeVerdict Transfers::judge(Scope scope, const Path& prediction) const {
  Result point_to_point = Result::pass;
  Verdict collectives = Verdict::yes;
  bool vouched = false;
  bool collective_failed = false;
  for (const auto& [index, cell] : cells) {
    const auto& [step, result, route, detail] = cell.outcome;
    if (step.scope != scope || !is_plain_device(step.memory) || result == Result::pass) continue;
    if (is_point_to_point(step.operation)) point_to_point = std::min(point_to_point, result);
    if (!is_core_collective(step.operation)) continue;
    if (result == Result::fail || result == Result::host_access_only) {
      collectives = Verdict::partial;
      collective_failed = collective_failed || result == Result::fail;
    } else if (emulated && result == Result::inconclusive && cell.settled && !cell.passed &&
               prediction.answer(step.operation) == Answer::yes) {
      vouched = true;
    } else {
      collectives = std::min(collectives, Verdict::unknown);
    }
  }
  ScopeVerdict verdict{Verdict::unknown, evidence(), true, prediction.transport};
  if (failed_control(scope) != nullptr) return verdict;
  if (point_to_point == Result::fail) verdict.verdict = Verdict::no;
  if (point_to_point == Result::pass) verdict.verdict = collectives;
  if (point_to_point == Result::host_access_only && prediction.point_to_point == Answer::no) {
    verdict.verdict = Verdict::no;
    verdict.evidence = Evidence::files;
  }
  if (verdict.verdict == Verdict::yes && vouched) verdict.evidence = Evidence::files;
  if (verdict.verdict == Verdict::partial && cpu_reads_device && !collective_failed)
    verdict.evidence = Evidence::files;
  return verdict;
}

ScopeVerdict tested_verdict(const Transfers& transfers, const Prediction& prediction) {
  if (transfers.scopes.empty()) return {};
  ScopeVerdict worst{Verdict::yes, Evidence::device, true};
  for (const Scope scope : transfers.scopes) {
    const ScopeVerdict one = transfers.judge(scope, prediction.path(scope));
    if (one.verdict < worst.verdict ||
        (one.verdict == worst.verdict && one.evidence <= worst.evidence))
      worst = one;
  }
  return worst;
}

}  // namespace gmd::inline diagnose
