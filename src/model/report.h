// Conclusions, and the report that holds them beside the facts.
#pragma once

#include <map>

#include "model/facts.h"
#include "model/finding_ids.h"

namespace gmd {

/// From worst to best.
GMD_ENUM(Verdict, no, partial, unknown, yes)
GMD_ENUM(Answer, no, unknown, yes)
GMD_ENUM(Severity, error, warning, info)

/// From worst to best.
GMD_ENUM(Result, fail, host_access_only, inconclusive, skipped, pass)

constexpr bool is_failure(Result result) {
  return result == Result::fail || result == Result::host_access_only;
}

/// One observation behind a finding.
struct EvidenceLine {
  std::string text;
  std::string file;
  int line = 0;
  std::string variable;

  bool operator==(const EvidenceLine&) const = default;
};

struct Fix {
  std::string text;
  Change change;
  Words recipe;  ///< shell lines, where only a rebuild or a relink helps
  std::optional<Evidence> verified_on;
};

struct Finding {
  FindingId id = FindingId::mpi_not_found;
  Severity severity = Severity::warning;
  std::string summary;
  std::vector<EvidenceLine> evidence;
  Fix fix;
  std::optional<Backend> backend;
  std::string hosts;                ///< as ranges, where it concerns only some nodes
  std::string brief;                ///< the summary without its subject, for a table; may be empty
  bool is_reason = false;           ///< its summary is the backend's `reason`
  bool depends_on_program = false;  ///< a rank, which may not see the program, cannot tell
};

/// One link of the chain from the program to the driver.
struct Link {
  Answer answer = Answer::unknown;
  EvidenceLine evidence;
};

struct OperationResult {
  Step step;
  Result result = Result::skipped;
  Route route = Route::unknown;
  std::string detail;
};

/// The way that large sends from device to device take.
struct RouteVerdict {
  Route route = Route::unknown;
  bool seen = false;  ///< and not only predicted
  std::string why;    ///< what spoke, or which link is missing; may be empty

  bool operator==(const RouteVerdict&) const = default;
};

struct ScopeVerdict {
  Verdict verdict = Verdict::unknown;
  Evidence evidence = Evidence::files;
  bool tested = false;
  std::string transport;
  int ranks = 0;  ///< the most that a transfer had; an MPI has other algorithms for more
  RouteVerdict route;
};

using OperationAnswers = std::map<Operation, Answer>;

/// The settings that would turn the verdict to `yes`.
struct SettingsFix {
  Change change;
  OperationAnswers operations;  ///< how each operation would fare with them
  std::optional<Evidence> verified_on;
  bool tested_in_part = false;  ///< a probe passed, but the verdict needs the files too
  bool is_direct = false;       ///< large sends within a node were seen to go from device to device
};

struct BackendDiagnosis {
  Backend backend = Backend::cuda;
  bool asked = false;
  Verdict verdict = Verdict::unknown;
  Evidence evidence = Evidence::files;
  std::string reason;        ///< one line
  std::string brief_reason;  ///< the same for a table; may be empty
  Link built;
  Link enabled;
  Link transport;
  Link usable_here;
  ScopeVerdict within_node;
  ScopeVerdict between_nodes;
  std::vector<OperationResult> operations;
  OperationAnswers predicted_operations;
  std::optional<SettingsFix> fix;
  std::optional<SettingsFix> direct_fix;  ///< what brings the direct route back
  std::optional<bool> claim;              ///< the library's own answer
  std::string device;                     ///< the name of the one that was used

  [[nodiscard]] const ScopeVerdict& in(Scope scope) const {
    return scope == Scope::within_node ? within_node : between_nodes;
  }
};

/// Equal nodes, and what sets them apart from the commonest kind.
struct NodeSummary {
  std::string hosts;  ///< as ranges
  int count = 0;
  Words differences;
};

struct BenchScope {
  Scope scope = Scope::within_node;
  std::vector<Timing> timings;
  std::optional<std::size_t> wins_from;  ///< device buffers beat staging at this size and above
  std::optional<Timing> ceiling;         ///< the driver's own copy between the same two ranks
  std::optional<double>
      share_of_ceiling;  ///< the MPI's bandwidth at that size, where 1 is all of it

  [[nodiscard]] const Timing* find(Buffers buffers, std::size_t bytes) const {
    const auto found = std::find_if(timings.begin(), timings.end(), [&](const Timing& one) {
      return one.buffers == buffers && one.bytes == bytes;
    });
    return found != timings.end() ? &*found : nullptr;
  }
};

struct Bench {
  Backend backend = Backend::cuda;
  std::vector<BenchScope> scopes;
  std::string omitted;                     ///< why some kinds of buffer were not timed
  std::optional<Timing> with_support_off;  ///< the smallest host message
};

/// One set of settings that `tune` tried.
struct TunedSet {
  std::string name;
  Change change;         ///< to the user's present settings
  std::string left_out;  ///< why it was not ranked
  std::string caveat;
  Route within_node = Route::unknown;
  Route between_nodes = Route::unknown;
  int place = 0;  ///< from 1, and equal in a tie
  int rounds = 0;
  double speed = 0;         ///< against the baseline, over all workloads; 0 if it was not timed
  double lowest_speed = 0;  ///< these two bound its rounds
  double highest_speed = 0;
  std::vector<Timing> timings;  ///< with the median and the quartiles of its rounds
  bool is_baseline = false;
  bool is_winner = false;
};

struct Tuning {
  Backend backend = Backend::cuda;
  bool timed = false;
  std::vector<TunedSet> sets;  ///< the best first
  std::string conclusion;
  Words notes;

  [[nodiscard]] const TunedSet* winner() const {
    return find_first(sets, [](const TunedSet& one) { return one.is_winner; });
  }
};

/// A call site that passed GPU memory.
struct CallResult {
  CallSite site;
  RankList ranks;
  std::uint64_t count = 0;  ///< on the busiest rank
  std::uint64_t total = 0;
  Backend backend = Backend::cuda;
  Memory memory = Memory::device;
  std::vector<Memory> other_memory;
  std::uint64_t min_bytes = 0;
  std::uint64_t max_bytes = 0;
  Result result = Result::inconclusive;
};

/// How a watched job went, in sentences.
struct JobSummary {
  std::string headline;
  Words whereabouts;   ///< where its ranks were, if it was cut short
  Words limits;        ///< what was not seen
  std::string copies;  ///< what the MPI had the driver copy
};

struct Diagnosis {
  std::vector<BackendDiagnosis> backends;  ///< one for each Backend, in order
  std::vector<Finding> findings;           ///< most severe first
  std::vector<NodeSummary> nodes;          ///< those of the last launch, the largest group first
  std::vector<Bench> bench;
  std::optional<Tuning> tuning;
  std::optional<JobSummary> job;  ///< this and `calls` come only from `run`
  std::vector<CallResult> calls;

  [[nodiscard]] const BackendDiagnosis& of(Backend backend) const {
    return *std::ranges::find(backends, backend, &BackendDiagnosis::backend);
  }
};

struct Report {
  Facts facts;
  Diagnosis diagnosis;
};

/// "within a node"
constexpr std::string_view title_of(Scope scope) {
  return scope == Scope::within_node ? "within a node" : "between nodes";
}

constexpr Answer answer_of(bool yes) { return yes ? Answer::yes : Answer::no; }

/// `partial` counts as no.
constexpr Answer answer_of(Verdict verdict) {
  return verdict == Verdict::unknown ? Answer::unknown : answer_of(verdict == Verdict::yes);
}

constexpr Verdict verdict_of(Answer answer) {
  if (answer == Answer::unknown) return Verdict::unknown;
  return answer == Answer::yes ? Verdict::yes : Verdict::no;
}

constexpr bool sends_work(Verdict verdict) {
  return verdict == Verdict::yes || verdict == Verdict::partial;
}

constexpr bool fails(Verdict verdict) {
  return verdict == Verdict::no || verdict == Verdict::partial;
}

/// Under an unknown verdict, memory that the CPU can read proves nothing either way.
constexpr Answer answer_of(Result result, Verdict verdict) {
  if (result == Result::host_access_only && verdict != Verdict::unknown) return Answer::no;
  return result == Result::pass || result == Result::fail ? answer_of(result == Result::pass)
                                                          : Answer::unknown;
}

/// Null for a finding about no backend in particular.
inline const BackendDiagnosis* backend_of(const Report& report, const Finding& finding) {
  return finding.backend ? &report.diagnosis.of(*finding.backend) : nullptr;
}

}  // namespace gmd
