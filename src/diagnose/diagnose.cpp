#include "diagnose/diagnose.h"

#include "diagnose/findings/findings.h"
#include "diagnose/job/job.h"
#include "diagnose/observe/nodes.h"
#include "diagnose/speed/bench.h"
#include "diagnose/speed/route.h"
#include "diagnose/speed/tune.h"

namespace gmd::inline diagnose {

Diagnosis make_diagnosis(const Facts& facts, const Assessments& assessments) {
  Diagnosis diagnosis;
  for (const BackendAssessment& assessed : assessments) {
    BackendDiagnosis& backend = diagnosis.backends.emplace_back(judge(facts, assessed));
    const auto [reason, findings] = explain(facts, assessed, backend);
    backend.reason = reason;
    if (!findings.empty() && findings.front().is_reason)
      backend.brief_reason = findings.front().brief;
    if (!facts.mpi || !assessed.asked) continue;
    // A lost route has a cure, so it comes before the other warnings.
    for (Finding& finding : judge_routes(backend, facts, assessed)) {
      const auto says_the_same = [&](const Finding& old) {
        return old.id == finding.id && old.evidence == finding.evidence;
      };
      finding.backend = backend.backend;
      if (std::ranges::none_of(diagnosis.findings, says_the_same))
        diagnosis.findings.push_back(finding);
    }
    append(diagnosis.findings, findings);
    if (!facts.question.bench) continue;
    diagnosis.bench.push_back(read_bench(facts, assessed.own));
    append(diagnosis.findings, bench_findings(diagnosis.bench.back()));
  }
  diagnosis.tuning = read_tuning(facts, assessments);
  if (const Run* run = describing_run(facts)) diagnosis.nodes = summarise_nodes(*run);
  for (const Finding& finding : installation_findings(facts)) {
    const bool seen_live =
        std::any_of(diagnosis.findings.begin(), diagnosis.findings.end(), [&](const Finding& old) {
          return old.id == FindingId::launcher_mismatch && finding.id == old.id;
        });
    // A library that keeps the MPI from starting matters whichever backend was asked for.
    Finding general = finding;
    if (general.backend && !diagnosis.of(*general.backend).asked) general.backend.reset();
    if (seen_live) continue;
    std::erase_if(diagnosis.findings,
                  [&](const Finding& old) { return old.id == finding.id && !old.hosts.empty(); });
    diagnosis.findings.push_back(general);
  }
  std::stable_sort(
      diagnosis.findings.begin(), diagnosis.findings.end(),
      [](const Finding& left, const Finding& right) { return left.severity < right.severity; });
  if (facts.watch) diagnose_job(diagnosis, facts, assessments);
  return diagnosis;
}

}  // namespace gmd::inline diagnose
