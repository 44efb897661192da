// Runs the steps and reports how each ended.
//
// In a small job on one node, every rank reports every step. In any other, that would flood the
// launcher: the ranks add up their outcomes, the first reports the sum, and the rest are quiet
// unless they have trouble of their own.
#pragma once

#include "probe/operations.h"
#include "probe/session.h"

namespace gmd::probe {

template <class Abi>
class StepRunner {
 public:
  StepRunner(const Session<Abi>& session, BufferPool& pool, std::chrono::seconds stall)
      : session_(session), pool_(pool), stall_(stall) {}

  void run(const std::vector<Step>& steps) {
    if (quiet_) emit(record::Quiet{});
    if (pooled_) expect_distant_ranks();
    for (const Step& step : steps) run_step(step);
    leave_steps();
  }

 private:
  struct Attempt {
    Outcome outcome = Outcome::ok;
    Route route = Route::unknown;
    std::string detail;
    bool witnessed = false;
    Copies copies;

    [[nodiscard]] bool has_trouble() const {
      return !has(std::array{Outcome::ok, Outcome::not_applicable, Outcome::unavailable}, outcome);
    }
    [[nodiscard]] record::StepEnd of(const Step& step) const {
      return {step,   outcome,   route,
              detail, witnessed, is_point_to_point(step.operation) ? copies : Copies{}};
    }
  };

  void run_step(const Step& step) {
    const auto group = session_.groups.find(step.scope);
    if (group == session_.groups.end() ||
        (step.memory != Memory::host && !session_.all_have_devices))
      return;
    // UCX asks about a buffer only once, so a step that needs the witness needs new buffers.
    const bool needs_witness = records_questions() && is_point_to_point(step.operation);
    const bool may_start_ucx =
        step.memory == Memory::host &&
        has(std::array{Family::one_sided, Family::accumulates, Family::files},
            row_of(step.operation).family);
    if (needs_witness || may_start_ucx) pool_.retire();
    enter_step(index_of(step));
    if (!quiet_) announce_step();
    const unsigned gaps_before = gap_count();
    const auto start = std::chrono::steady_clock::now();
    const Attempt own = attempt_everywhere(step, group->second, Allocation::device);
    if (step.memory == Memory::host) last_control_ = std::chrono::steady_clock::now() - start;
    // A gap here can spoil another rank's data.
    const bool reports_own = !pooled_ || (quiet_ && gap_count() > gaps_before) ||
                             (own.has_trouble() && (!quiet_ || troubles_left_-- > 0));
    if (reports_own) {
      announce_step();
      emit(record::End{own.of(step)}, own.outcome == Outcome::ok ? Haste::with_next : Haste::now);
    }
    if (!pooled_ && !session_.all_can_expose)
      return session_.mpi("MPI_Barrier", session_.mpi.world);

    const Attempt all = add_up(own);
    if (pooled_ && !quiet_) emit(record::Tally{all.of(step)});
    // A library that has never asked about a buffer is unaware, whatever the CPU can reach.
    // Wrong data that no access by the CPU explains gets no second try.
    if (!session_.all_can_expose || all.outcome != Outcome::host_access || !ever_witnessed_) return;
    const Attempt exposed = add_up(attempt_everywhere(step, group->second, Allocation::exposed));
    if (reports_own || !quiet_) emit(record::Exposed{exposed.of(step)});
  }

  /// Small groups between nodes show which node is at fault. A collective that passes there runs
  /// again with all ranks, for which an MPI has other algorithms.
  Attempt attempt_everywhere(const Step& step, const Group<Abi>& group, Allocation allocation) {
    const Attempt in_group = attempt(step, group, allocation);
    if (step.scope != Scope::between_nodes || !is_collective(step.operation) ||
        group.size == session_.world.size || add_up(in_group).has_trouble())
      return in_group;
    return attempt(step, session_.world, allocation);
  }

  /// These two hang under Open MPI's defaults. Their control has shown how busy the node is.
  [[nodiscard]] std::chrono::milliseconds patience_for(const Step& step) const {
    if (step.memory == Memory::host ||
        !has(std::array{Operation::put_to_host, Operation::get_from_host}, step.operation))
      return stall_;
    return std::min<std::chrono::milliseconds>(
        stall_, std::chrono::ceil<std::chrono::seconds>(100 * last_control_));
  }

  Attempt attempt(const Step& step, const Group<Abi>& group, Allocation allocation) {
    set_deadline(patience_for(step));
    note_waiting(false);
    Attempt result{.outcome = Outcome::not_applicable};
    const auto fail = [&](Outcome outcome, const std::exception& error) {
      result = {.outcome = outcome, .detail = error.what()};
      // The peers either failed alike or will never be done.
      if (!pooled_) set_deadline(std::chrono::milliseconds(250));
    };
    try {
      if (group.size > 1) {
        Exchange exchange(pool_, step, group.size, allocation);
        run_operation(
            OperationBase<Abi>{session_.mpi, exchange, step, group.comm, group.rank, group.size});
        result = {exchange.outcome(), exchange.copies().route(step.bytes), exchange.detail(),
                  exchange.witnessed(), exchange.copies()};
      }
    } catch (const Unavailable& lack) {
      result = {.outcome = Outcome::unavailable, .detail = lack.what()};
    } catch (const MpiError& error) {
      fail(Outcome::mpi_error, error);
    } catch (const std::exception& error) {
      fail(Outcome::device_error, error);
    }
    note_waiting(true);
    return result;
  }

  /// The worst outcome of all ranks.
  Attempt add_up(const Attempt& own) {
    struct Counts {
      std::array<int, all_of<Outcome>().size()> outcomes{};
      std::array<int, all_of<Route>().size()> routes{};
      int witnessed = 0;
    };
    const auto count = [](auto& counts, auto value) -> int& {
      return counts[static_cast<std::size_t>(value)];
    };
    Counts mine{.witnessed = int{own.witnessed}};
    count(mine.outcomes, own.outcome) = count(mine.routes, own.route) = 1;
    Counts total;
    const Mpi<Abi>& mpi = session_.mpi;
    mpi("MPI_Allreduce", &mine, &total, int{sizeof total / sizeof(int)}, mpi.int_type, mpi.sum,
        mpi.world);

    ever_witnessed_ = ever_witnessed_ || total.witnessed > 0;
    const int took_part = session_.world.size - count(total.outcomes, Outcome::not_applicable);
    Attempt all{.witnessed = total.witnessed == took_part};
    for (const Route route : all_of<Route>()) {
      if (count(total.routes, route) > 0) all.route = route;
    }
    for (const Outcome worse : {Outcome::unavailable, Outcome::wrong_data, Outcome::mpi_error,
                                Outcome::device_error, Outcome::host_access}) {
      if (count(total.outcomes, worse) > 0) all.outcome = worse;
    }
    if (all.outcome == Outcome::unavailable) all.detail = own.detail;
    if (all.has_trouble())
      all.detail = std::string(name_of(all.outcome)) + " on " +
                   std::to_string(count(total.outcomes, all.outcome)) + " of " +
                   std::to_string(took_part) + " ranks";
    return all;
  }

  const Session<Abi>& session_;
  BufferPool& pool_;
  const std::chrono::seconds stall_;
  const bool pooled_ = session_.many_nodes || session_.world.size > kMostReportingRanks;
  const bool quiet_ = pooled_ && session_.world.rank > 0;
  std::chrono::nanoseconds last_control_ = stall_;
  int troubles_left_ = 2;
  bool ever_witnessed_ = false;
};

}  // namespace gmd::probe
