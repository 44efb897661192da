// What the files and settings say will happen on a node with a working GPU and driver.
#pragma once

#include "rules/evidence.h"

namespace gmd::inline rules {

struct JobSize {
  int ranks = 0;
  int on_a_node = 0;
};

/// A setting that costs the direct route.
struct Detour {
  Setting setting;
  std::string effect;               ///< "leaves out cuda_ipc"
  std::optional<std::string> cure;  ///< its better value; nothing: unset it
  bool is_certain = true;           ///< else it is blamed only where staging was seen
};

/// The way that data takes in one scope.
struct Path {
  std::string transport;
  Link link;  ///< whether that transport can carry device memory
  Answer point_to_point = Answer::unknown;
  Answer local_copies = Answer::unknown;  ///< what a rank sends to itself, as in MPI_Alltoall
  Answer reductions = Answer::unknown;
  Answer mixed_sends = Answer::yes;  ///< between a host and a device buffer, if the others work
  OperationAnswers others;           ///< outside the verdict, where the above do not tell
  std::vector<Operation> fail_if_spaced;  ///< not known to fail where their blocks lie side by side
  JobSize fails_from;                     ///< a smaller job does not meet the fault
  bool uses_ucx = false;
  bool starts_ucx = false;
  bool starts_libfabric = false;
  bool shared_memory = false;         ///< no network card can be involved
  Findings causes;                    ///< why it is not `yes`
  std::vector<Change> slower_routes;  ///< to try where transfers fail and the files see no fault
  Route route = Route::unknown;       ///< of large sends from device to device, if they work
  std::vector<Detour> detours;
  std::string why_staged;  ///< where no setting is to blame

  void take_detour(Detour detour);
  void stage(std::string why);
  void forget_route();

  void set_all(Answer answer);

  /// These concern only operations outside the verdict.
  void set(std::initializer_list<Operation> operations, Answer answer);
  void set(Family family, Answer answer);
  void doubt(Family family);  ///< a `no` stays

  /// Unless the launch line or an override file rules the variable.
  void offer_slower_route(const Facts& facts, const std::string& name, const std::string& value);

  /// Something keeps the job from starting, or from being foreseen. A `no` stays.
  void put_in_doubt(Finding cause);

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] Answer answer(Operation operation) const;
};

struct Prediction {
  Link built;
  Link enabled;
  Path within;
  Path between;
  Words unsettling;  ///< settings for whose sake operations outside the verdict are `unknown`
  Findings notes;    ///< worth knowing, but no reason for the verdict
  std::optional<EvidenceLine> missing_runtime;  ///< where that has a finding of the vendor's own

  [[nodiscard]] const Path& path(Scope scope) const {
    return scope == Scope::within_node ? within : between;
  }
  [[nodiscard]] std::array<Path*, 2> paths() { return {&within, &between}; }

  /// A `between` that is unknown is left out: a single node has no network to judge.
  [[nodiscard]] const Path& worse_path() const;
  [[nodiscard]] Verdict verdict() const { return worse_path().verdict(); }
  [[nodiscard]] OperationAnswers operations() const;

  void add_cause(const Finding& cause);
  void put_in_doubt(const Finding& cause);
};

Prediction predict(const Facts& facts, Backend backend);

/// The same, as if every setting that no rule reads were harmless.
Prediction predict_by_rules(const Facts& facts, Backend backend);

/// The rank of the first query of this kind that had a working device, real or emulated, or null.
const RankLog* answered_query(const Facts& facts, Purpose purpose, Backend backend);

}  // namespace gmd::inline rules
