#include "diagnose/diagnose.h"

#include "diagnose/bench.h"
#include "diagnose/cluster.h"
#include "diagnose/launch_findings.h"
#include "diagnose/placement.h"
#include "diagnose/plan.h"
#include "diagnose/remedy.h"
#include "diagnose/surroundings.h"
#include "diagnose/transfer_findings.h"

namespace gmd::inline diagnose {
namespace {

/// Of two findings about the same thing, the first stays.
void add_new(Findings& findings, const Findings& more) {
  for (const Finding& finding : more) {
    const bool repeats =
        finding.id == FindingId::setting_invalid || finding.id == FindingId::setting_misspelled ||
        finding.id == FindingId::setting_ignored || finding.id == FindingId::library_not_loadable;
    const auto same = [&](const Finding& old) {
      return old.id == finding.id && old.backend == finding.backend &&
             (!repeats || old.summary == finding.summary);
    };
    if (std::none_of(findings.begin(), findings.end(), same)) findings.push_back(finding);
  }
}

bool fails(Verdict verdict) { return verdict == Verdict::no || verdict == Verdict::partial; }

class BackendJudge {
 public:
  BackendJudge(const Facts& facts, Backend backend, bool asked)
      : facts_(facts),
        prediction_(predict(facts, backend)),
        transfers_(read_transfers(facts, backend, {}, prediction_)),
        cluster_(cluster_findings(facts, backend, transfers_)) {
    result_.backend = backend;
    result_.asked = asked;
    judge_scopes();
    judge_links();
    collect_causes();
    if (result_.verdict != Verdict::yes) find_remedy();
    result_.reason = reason();
  }

  [[nodiscard]] const BackendDiagnosis& result() const { return result_; }

  [[nodiscard]] Findings findings() const {
    Findings found = causes_;
    add_new(found, transfer_notes(transfers_, result_));
    add_new(found, doubts_);
    add_new(found, abandoned_launches(facts_, transfers_));
    Findings of_node = node_findings(facts_, result_.backend, prediction_);
    // A driver that worked outweighs what the files say against it.
    if (result_.usable_here.answer == Answer::yes) {
      std::erase_if(of_node, [](const Finding& one) {
        return one.id == FindingId::gpu_not_usable || one.id == FindingId::libcuda_not_found;
      });
    }
    add_new(found, of_node);
    if (const Run* run = describing_run(facts_, result_.backend))
      add_new(found, placement_findings(facts_, *run));
    add_new(found, late_device_findings(facts_, result_.backend, prediction_));
    add_new(found, prediction_.notes);
    Findings of_program = program_findings(facts_, result_.backend, prediction_);
    // What was tried needs no guess.
    if (transfers_.cells.contains(index_of({Operation::iallreduce, Memory::device, 64 * kKiB})) &&
        !facts_.program)
      of_program.clear();
    add_new(found, of_program);
    // Last, since this node's own findings say the same with their evidence and fix.
    add_new(found, cluster_.notes);
    const bool node_passed = result_.within_node.tested &&
                             result_.within_node.evidence == Evidence::device &&
                             result_.within_node.verdict == Verdict::yes;
    for (Finding& finding : found) {
      finding.backend = result_.backend;
      if (node_passed && finding.id == FindingId::gpu_isolation_blocks_ipc)
        finding.severity = Severity::info;
    }
    return found;
  }

 private:
  [[nodiscard]] bool launched() const { return !transfers_.runs.empty(); }

  [[nodiscard]] Evidence predicted_evidence() const {
    const bool answered = std::any_of(facts_.runs.begin(), facts_.runs.end(), [&](const Run& run) {
      const RankLog* rank =
          is_launch(run.purpose) ? nullptr : answered_query(facts_, run.purpose, result_.backend);
      return (run.info && run.info->cuda_support) ||
             (rank != nullptr && (rank->claim || rank->ucx_memory_types));
    });
    return answered && result_.asked && !launched() ? Evidence::query : Evidence::files;
  }

  [[nodiscard]] bool reached_device() const {
    return std::any_of(transfers_.cells.begin(), transfers_.cells.end(), [](const auto& entry) {
      return entry.second.outcome.step.memory != Memory::host &&
             entry.second.outcome.result != Result::skipped;
    });
  }

  /// A scope that was not tested keeps a good prediction only if the other did as well as foreseen.
  [[nodiscard]] bool upholds_prediction() const {
    return reached_device() && std::ranges::all_of(transfers_.scopes, [&](Scope scope) {
             const Verdict foreseen = prediction_.path(scope).verdict();
             const Verdict seen = transfers_.judge(scope, prediction_.path(scope)).verdict;
             return seen == Verdict::yes || (seen != Verdict::unknown && seen >= foreseen);
           });
  }

  void judge_scopes() {
    for (const Scope scope : all_of<Scope>()) {
      const Path& path = prediction_.path(scope);
      ScopeVerdict verdict{path.verdict(), predicted_evidence(), false, path.transport};
      if (has(transfers_.scopes, scope) && reached_device()) {
        verdict = transfers_.judge(scope, path);
      } else if (launched() && (has(transfers_.scopes, scope) ||
                                (transfers_.scopes.empty() && scope == Scope::within_node) ||
                                (sends_work(verdict.verdict) && !upholds_prediction()))) {
        verdict.verdict = Verdict::unknown;
      }
      (scope == Scope::within_node ? result_.within_node : result_.between_nodes) = verdict;
    }
    ScopeVerdict overall{launched() ? Verdict::unknown : prediction_.verdict(),
                         predicted_evidence()};
    if (reached_device()) overall = tested_verdict(transfers_, prediction_);
    result_.verdict = overall.verdict;
    result_.evidence = overall.evidence;
    result_.predicted_operations = prediction_.operations();
    for (const auto& [index, cell] : transfers_.cells) result_.operations.push_back(cell.outcome);
  }

  /// The path of the scope that gave the verdict.
  [[nodiscard]] const Path& deciding_path() const {
    if (!launched()) return prediction_.worse_path();
    const bool between = result_.between_nodes.tested &&
                         (!result_.within_node.tested ||
                          result_.between_nodes.verdict < result_.within_node.verdict);
    return between ? prediction_.between : prediction_.within;
  }

  void judge_links() {
    result_.built = prediction_.built;
    result_.enabled = prediction_.enabled;
    result_.transport = deciding_path().link;
    result_.usable_here = usable_by_files(facts_, result_.backend, prediction_);
    if (reached_device() && result_.verdict == Verdict::yes) {
      for (Link* link : {&result_.built, &result_.enabled, &result_.transport}) {
        if (link->answer != Answer::yes) *link = {Answer::yes, {"the transfers show it"}};
      }
    }
    for (const Run& run : facts_.runs) {
      if (run.backend != result_.backend || !run.change.empty() || run.purpose == Purpose::bench ||
          run.purpose == Purpose::late_device)
        continue;
      for (const RankLog& rank : run.ranks) {
        if (rank.claim && result_.claim != false) result_.claim = rank.claim;
        if (!rank.device) continue;
        const bool ready = rank.device->status == DeviceStatus::ready;
        if (ready) result_.device = rank.device->name;
        if (rank.host != facts_.node.host || rank.device->emulated ||
            rank.device->status == DeviceStatus::emulator_failed)
          continue;
        result_.usable_here =
            ready && rank_without_device(run) == nullptr
                ? Link{Answer::yes, {rank.device->name}}
                : Link{Answer::no, {rank_without_device(run)->device.value().detail}};
      }
    }
  }

  void collect_causes() {
    const Path& path = deciding_path();
    const Findings obstacles = launch_obstacles(facts_, result_.backend, transfers_);
    const bool foreseen = path.verdict() == result_.verdict || path.verdict() == Verdict::unknown;
    if (result_.verdict != Verdict::yes && !cluster_.causes.empty() &&
        cluster_.causes.front().id == FindingId::node_at_fault)
      causes_.push_back(cluster_.causes.front());
    if (result_.verdict == Verdict::unknown) {
      add_new(causes_, obstacles);
      add_new(causes_, path.causes);
    } else {
      doubts_ = obstacles;
      if (result_.verdict == Verdict::no) {
        std::erase_if(doubts_, [](const Finding& one) {
          return one.id == FindingId::launch_failed || one.id == FindingId::emulator_limit;
        });
      }
    }
    if (fails(result_.verdict)) {
      if (transfers_.is_intermittent()) add_new(causes_, intermittent_failures(transfers_));
      add_new(causes_, path.causes);
      add_new(causes_, cluster_.causes);
      if (causes_.empty()) causes_.push_back(unexplained_failure(transfers_));
      for (Finding& cause : causes_) cause.severity = Severity::error;
    }
    const bool nodes_explain = fails(result_.verdict) && !cluster_.causes.empty();
    if (!foreseen && result_.verdict != Verdict::unknown && !nodes_explain) {
      Finding note{.id = FindingId::prediction_contradicted,
                   .summary = fmt::format("The files predicted {}, but the transfers decide",
                                          name_of(path.verdict())),
                   .fix = {"Do not rely on --depth files for this installation."}};
      for (const Finding& cause : path.causes) note.evidence.push_back({cause.summary});
      doubts_.push_back(note);
    }
    // A failure that is only foreseen between nodes does not lower the verdict, but must be seen.
    if (&path != &prediction_.between && fails(result_.between_nodes.verdict) &&
        !contradicts_both(path)) {
      Findings between = prediction_.between.causes;
      for (Finding& cause : between) cause.summary = "Between nodes: " + cause.summary;
      add_new(doubts_, between);
    }
    if (facts_.mpi && facts_.question.depth == Depth::live &&
        facts_.launcher.kind == LauncherKind::none) {
      doubts_.push_back(launcher_not_found(facts_));
    }
  }

  [[nodiscard]] bool contradicts_both(const Path& path) const {
    return result_.verdict == Verdict::yes && fails(path.verdict());
  }

  void find_remedy() {
    bool refuted = false;
    for (const Change& change : candidate_changes(facts_, result_.backend)) {
      const Prediction cured = predict(changed(facts_, change), result_.backend);
      const Transfers trial = read_transfers(facts_, result_.backend, change, cured);
      const ScopeVerdict tested = tested_verdict(trial, cured);
      const auto crash = trial.failure_at_end();
      if (crash)
        add_new(doubts_,
                {finalize_failed("With the settings that should fix it, the job", *crash)});
      Remedy remedy{change, cured.operations()};
      if (tested.verdict == Verdict::yes && !crash) {
        remedy.tested_in_part = tested.evidence == Evidence::files;
        if (!remedy.tested_in_part) remedy.verified_on = tested.evidence;
        note_results(remedy, trial);
      } else if (fails(tested.verdict) || crash || refuted ||
                 prediction_.verdict() == Verdict::yes) {
        refuted = true;  // a detour is offered only once a probe has passed with it
        continue;
      }
      result_.remedy = remedy;
      break;
    }
    if (!result_.remedy) return;
    // With stacked faults no part works alone, so each finding gives the whole change.
    for (Finding& cause : causes_) {
      if (cause.fix.change.empty() && cause.id != FindingId::device_transfer_failed &&
          cause.hosts.empty())
        continue;
      cause.fix.change = result_.remedy->change;
      cause.fix.verified_on = result_.remedy->verified_on;
    }
  }

  static void note_results(Remedy& remedy, const Transfers& trial) {
    OperationAnswers seen;
    for (const auto& [index, cell] : trial.cells) {
      const auto& [step, result, route, detail] = cell.outcome;
      if (step.memory != Memory::device) continue;
      const Answer answer = answer_of(result, Verdict::yes);
      Answer& worst = seen.try_emplace(step.operation, answer).first->second;
      worst = std::min(worst, answer);
    }
    remedy.operations = seen;
  }

  [[nodiscard]] std::string reason() const {
    if (!facts_.mpi) return "No MPI was found";
    if (!causes_.empty()) return causes_.front().summary;
    if (result_.verdict != Verdict::yes) return "The files do not settle it; a transfer would";
    Words failing;
    for (const OperationResult& one : result_.operations) {
      if (one.result > Result::host_access_only || one.step.memory == Memory::host) continue;
      add_once(failing,
               one.step.memory == Memory::device
                   ? call_name(one.step.operation)
                   : replace_all(std::string(name_of(one.step.memory)), "_", " ") + " buffers");
    }
    if (!reached_device() && result_.predicted_operations.at(Operation::iallreduce) == Answer::no)
      failing.push_back(call_name(Operation::iallreduce));
    const std::string works =
        reached_device() ? "Device buffers work" : "Device buffers should work";
    return works + (failing.empty() ? "" : ", except with " + join(failing, ", ")) +
           (transfers_.failure_at_end() ? ", but the job then fails in MPI_Finalize" : "");
  }

  const Facts& facts_;
  Prediction prediction_;
  Transfers transfers_;
  ClusterFindings cluster_;
  BackendDiagnosis result_;
  Findings causes_;  ///< why the verdict is not `yes`
  Findings doubts_;  ///< what limits the evidence, or lies outside the tested scope
};

}  // namespace

Diagnosis make_diagnosis(const Facts& facts) {
  Diagnosis diagnosis;
  const std::vector<Backend> asked = asked_backends(facts);
  for (const Backend backend : all_of<Backend>()) {
    const BackendJudge judge(facts, backend, has(asked, backend));
    diagnosis.backends.push_back(judge.result());
    if (!facts.mpi || !has(asked, backend)) continue;
    append(diagnosis.findings, judge.findings());
    if (!facts.question.bench) continue;
    diagnosis.bench.push_back(read_bench(facts, backend));
    append(diagnosis.findings, bench_findings(diagnosis.bench.back()));
  }
  if (const Run* run = describing_run(facts)) diagnosis.nodes = summarise_nodes(*run);
  for (const Finding& finding : installation_findings(facts)) {
    const bool seen_live =
        std::any_of(diagnosis.findings.begin(), diagnosis.findings.end(), [&](const Finding& old) {
          return old.id == FindingId::launcher_mismatch && finding.id == old.id;
        });
    // A library that keeps the MPI from starting matters whichever backend was asked for.
    Finding general = finding;
    if (general.backend && !has(asked, *general.backend)) general.backend.reset();
    if (seen_live) continue;
    std::erase_if(diagnosis.findings,
                  [&](const Finding& old) { return old.id == finding.id && !old.hosts.empty(); });
    diagnosis.findings.push_back(general);
  }
  std::stable_sort(
      diagnosis.findings.begin(), diagnosis.findings.end(),
      [](const Finding& left, const Finding& right) { return left.severity < right.severity; });
  return diagnosis;
}

}  // namespace gmd::inline diagnose
