#include "model/capability.h"

namespace gmd {
namespace {

const Finding* find_finding(const Report& report, Backend backend, FindingId id) {
  return find_first(report.diagnosis.findings,
                    [&](const Finding& one) { return one.id == id && one.backend == backend; });
}

/// Lowers the verdict of a short job, and the evidence where ranks are missing from the report.
Capability borne_out(Capability claim, const Report& report, Backend backend,
                     const Change& change) {
  const LaunchEvidence shown = launch_evidence(report.facts, backend, change);
  const BackendDiagnosis& judged = report.diagnosis.of(backend);
  if (!shown.is_whole && (judged.within_node.tested || !judged.operations.empty()))
    claim.evidence = std::min(claim.evidence, shown.evidence);
  const Finding* short_job = find_finding(report, backend, FindingId::fewer_nodes_than_asked);
  const Finding* other_mpi = find_first(report.diagnosis.findings, [](const Finding& one) {
    return one.id == FindingId::mpi_wrapper_not_resolved;
  });
  for (const Finding* doubt : {short_job, other_mpi}) {
    if (doubt != nullptr && claim.verdict == Verdict::yes)
      return {Verdict::unknown, claim.evidence, doubt->summary};
  }
  return claim;
}

Capability as_it_is(const Capability& claim, const Report& report,
                    const BackendDiagnosis& backend) {
  Capability result = borne_out(claim, report, backend.backend, {});
  const Finding* crash = find_finding(report, backend.backend, FindingId::finalize_failed);
  if (crash != nullptr && sends_work(claim.verdict))
    result = {Verdict::no, result.evidence, crash->summary};
  return result;
}

}  // namespace

Capability capability(const Report& report, const BackendDiagnosis& backend) {
  return as_it_is({backend.verdict, backend.evidence, backend.reason}, report, backend);
}

Capability capability(const Report& report, const BackendDiagnosis& backend, Scope scope) {
  const ScopeVerdict& own = backend.in(scope);
  return as_it_is(
      {own.verdict, own.evidence,
       "The verdict " + std::string(title_of(scope)) + " is " + std::string(name_of(own.verdict))},
      report, backend);
}

Capability capability(const Report& report, const BackendDiagnosis& backend, Operation operation) {
  const std::string name(name_of(operation));
  if (backend.operations.empty() && !was_launched(report.facts, backend.backend)) {
    const auto found = backend.predicted_operations.find(operation);
    const Answer answer =
        found != backend.predicted_operations.end() ? found->second : Answer::unknown;
    return as_it_is(
        {verdict_of(answer), std::min(backend.evidence, Evidence::query),
         name + (answer == Answer::no ? " is predicted to fail" : " cannot be predicted")},
        report, backend);
  }
  std::optional<Result> worst;
  for (const OperationResult& one : backend.operations) {
    // Only MPI_Send is tried with every kind of buffer, and the other sends take the same way.
    const Operation tried = one.step.operation;
    const bool fails_alike = is_everyday_variant(one.step.memory) && one.result == Result::fail &&
                             (tried == operation || (tried == Operation::send_recv &&
                                                     row_of(operation).family == Family::sends));
    if (fails_alike || (tried == operation && is_plain_device(one.step.memory)))
      worst = std::min(worst.value_or(one.result), one.result);
  }
  const Result result = worst.value_or(Result::skipped);
  return as_it_is({verdict_of(answer_of(result, backend.verdict)),
                   launch_evidence(report.facts, backend.backend, {}).evidence,
                   name + ": " + std::string(name_of(result))},
                  report, backend);
}

Route route_of_large_sends(const std::vector<OperationResult>& results, Scope scope) {
  Route route = Route::unknown;
  bool each_was_seen = true;
  for (const OperationResult& one : results) {
    if (!shows_route(one.step) || one.step.scope != scope) continue;
    route = std::max(route, one.route);
    each_was_seen = each_was_seen && one.result == Result::pass && one.route != Route::unknown;
  }
  return each_was_seen || route == Route::staged ? route : Route::unknown;
}

Capability direct_route(const Report& report, const BackendDiagnosis& backend) {
  Capability sends = capability(report, backend, Operation::send_recv);
  const Route seen = route_of_large_sends(backend.operations, Scope::within_node);
  const RouteVerdict& route = backend.within_node.route;
  if (seen == Route::staged || route.route == Route::staged)
    return {Verdict::no, sends.evidence,
            "large sends go through the host" + (route.why.empty() ? "" : ", since " + route.why)};
  if (sends.verdict != Verdict::yes) return sends;
  if (is_direct(seen))
    return {Verdict::yes, sends.evidence, "large sends go from device to device"};
  return {Verdict::unknown, sends.evidence, "the route of large sends within a node was not seen"};
}

Capability capability_once_fixed(const Report& report, const BackendDiagnosis& backend) {
  const SettingsFix& fix = backend.fix.value();
  const Evidence predicted =
      backend.evidence == Evidence::query ? Evidence::query : Evidence::files;
  return borne_out({Verdict::yes, fix.verified_on.value_or(predicted), backend.reason}, report,
                   backend.backend, fix.change);
}

}  // namespace gmd
