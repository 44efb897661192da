#include "rules/descriptors.h"
#include "triage/known_stack.h"

namespace gmd::inline triage {

KnownStack stack_of_report(const Report& report) {
  const Facts& facts = report.facts;
  if (!facts.mpi) return {};
  KnownStack stack{.products = {facts.mpi->title()}};
  if (facts.mpi->vendor != Vendor::unknown) stack.vendor = facts.mpi->vendor;
  const auto& backends = report.diagnosis.backends;
  const bool has_gpu_code = std::any_of(backends.begin(), backends.end(), [](auto& backend) {
    return backend.asked && backend.built.answer == Answer::yes;
  });
  for (const Finding& finding : report.diagnosis.findings) {
    const BackendDiagnosis* backend = backend_of(report, finding);
    // Where there is no GPU, CUDA is diagnosed in any case, but a ROCm build serves ROCm jobs.
    const bool other_gpu =
        has_gpu_code && backend != nullptr && backend->built.answer == Answer::no;
    if (finding.severity == Severity::info || other_gpu) continue;
    const bool tested = backend != nullptr && backend->evidence >= Evidence::emulated;
    const bool explains_verdict = finding.severity == Severity::error;
    stack.faults.push_back(
        {{.id = id_text(finding.id),
          .confidence = tested && explains_verdict ? Confidence::certain : Confidence::likely,
          .summary = finding.summary,
          .fix = finding.fix,
          .evidence = finding.evidence},
         explains_verdict});
  }
  // Only the build is ruled out: the job may have run under other settings than the diagnosis.
  if (has_gpu_code) {
    stack.ruled_out = {FindingId::mpi_built_without_gpu};
    for (const Product& product : products()) append(stack.ruled_out, product.rebuild.findings);
  }
  if (facts.ucx && std::ranges::any_of(kBackends, [&](const BackendRow& row) {
        return std::ranges::count(facts.ucx->modules, "uct_" + std::string(row.short_name),
                                  &UcxModule::name) > 0;
      }))
    stack.ruled_out.push_back(FindingId::ucx_built_without_gpu);
  return stack;
}

}  // namespace gmd::inline triage
