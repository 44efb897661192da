#include <doctest/doctest.h>

#include "diagnose/gates/gate.h"
#include "facts_builder.h"

namespace gmd {
namespace {

const BackendDiagnosis& cuda(const Report& report) { return report.diagnosis.of(Backend::cuda); }
FactsBuilder healthy() { return {Vendor::mpich, "4.3.2"}; }

ExitStatus status_of(const Report& report, const std::string& requirement, Evidence accept) {
  Gates gates;
  gates.requirements = {Requirement::parse(requirement)};
  gates.accept = accept;
  return apply_gates(report, gates).status;
}

ExitStatus failing_on(const Report& report, const std::string& what) {
  Gates gates;
  gates.fail_on(what);
  return apply_gates(report, gates).status;
}

TEST_CASE("each vendor's switch decides its prediction") {
  struct Row {
    Vendor vendor;
    const char* version;
    const char* settings;
    Verdict verdict;
    std::optional<FindingId> cause;
  };
  using enum Vendor;
  using enum FindingId;
  for (const Row& row : std::initializer_list<Row>{
           {mpich, "4.3.2", "", Verdict::yes},
           {mpich, "4.3.2", "MPIR_CVAR_ENABLE_GPU=0", Verdict::no, mpich_gpu_disabled},
           {mpich, "4.3.2", "MPICH_ENABLE_GPU=0", Verdict::no, mpich_gpu_disabled},
           {mpich, "4.3.2", "MPICH_ENABLE_GPU=0 MPIR_CVAR_ENABLE_GPU=1", Verdict::yes},
           {mpich, "4.3.2", "MPIR_CVAR_ENABLE_GPU=on", Verdict::unknown, setting_invalid},
           {parastation, "5.9", "", Verdict::no, parastation_cuda_not_enabled},
           {parastation, "5.9", "PSP_CUDA=1", Verdict::yes},
           {intel, "2021.17", "", Verdict::no, intel_offload_not_enabled},
           {intel, "2021.17", "I_MPI_OFFLOAD=1", Verdict::yes},
           {intel, "2021.16", "I_MPI_OFFLOAD=1", Verdict::partial, intel_allreduce_wrong_data},
           {intel, "2021.16", "I_MPI_OFFLOAD=1 I_MPI_OFFLOAD_PIPELINE=0", Verdict::yes},
           {cray, "8.1.28", "", Verdict::no, cray_gpu_support_not_enabled},
           {cray, "8.1.28", "MPICH_GPU_SUPPORT_ENABLED=1", Verdict::unknown, cray_gtl_required}}) {
    INFO(name_of(row.vendor), " ", std::string(row.version), " ", std::string(row.settings));
    const Report report = FactsBuilder(row.vendor, row.version).settings(row.settings).judge();
    CHECK(cuda(report).verdict == row.verdict);
    CHECK(cuda(report).evidence == Evidence::files);
    if (row.cause) CHECK(has_finding(report, *row.cause));
  }
}

TEST_CASE("no setting makes a yes of a build without GPU code") {
  for (const Vendor vendor : {Vendor::mpich, Vendor::mvapich, Vendor::parastation}) {
    const Report report = FactsBuilder(vendor, "4.1")
                              .without_gpu_code()
                              .settings("MPIR_CVAR_ENABLE_GPU=1 MVP_ENABLE_GPU=1 PSP_CUDA=1")
                              .judge();
    CHECK(cuda(report).verdict == Verdict::no);
    CHECK_FALSE(cuda(report).fix);
  }
}

TEST_CASE("the transfers decide the verdict") {
  struct Row {
    Operation operation;
    Memory memory;
    Outcome outcome;
    Verdict verdict;
  };
  using enum Operation;
  for (const Row& row : std::initializer_list<Row>{
           {send_recv, Memory::device, Outcome::ok, Verdict::yes},
           {send_recv, Memory::device, Outcome::wrong_data, Verdict::no},
           {send_recv, Memory::reallocated, Outcome::wrong_data, Verdict::no},
           {isend_irecv, Memory::device, Outcome::mpi_error, Verdict::no},
           {bcast, Memory::device, Outcome::wrong_data, Verdict::partial},
           {alltoall, Memory::device, Outcome::wrong_data, Verdict::partial},
           {allreduce, Memory::device, Outcome::mpi_error, Verdict::partial},
           {iallreduce, Memory::device, Outcome::wrong_data, Verdict::yes},
           {send_recv, Memory::managed, Outcome::wrong_data, Verdict::yes},
           {send_recv, Memory::host, Outcome::wrong_data, Verdict::unknown},
           {send_recv, Memory::device, Outcome::device_error, Verdict::unknown}}) {
    for (const Evidence evidence : {Evidence::emulated, Evidence::device}) {
      INFO(name_of(row.operation), " ", name_of(row.memory), " ", name_of(row.outcome));
      const Report report =
          healthy().launch(evidence).except(row.operation, row.memory, row.outcome).judge();
      CHECK(cuda(report).verdict == row.verdict);
      CHECK(cuda(report).evidence <= evidence);
    }
  }
}

TEST_CASE("no trouble in any step of the verdict leaves a yes, even if a relaunch passes") {
  for (const Step& step : all_steps()) {
    if (!step.decides_verdict() || step.scope != Scope::within_node) continue;
    INFO(name_of(step.operation), " ", name_of(step.memory));
    FactsBuilder facts = healthy();
    facts.launch(Evidence::device).except(step.operation, step.memory, Outcome::wrong_data);
    facts.last_rank().records_lost = true;
    CHECK(cuda(facts.launch(Evidence::device).judge()).verdict != Verdict::yes);
  }
}

TEST_CASE("transfers outweigh a prediction, and the report says so") {
  const Report report =
      healthy().settings("MPIR_CVAR_ENABLE_GPU=0").launch(Evidence::device).judge();
  CHECK(cuda(report).verdict == Verdict::yes);
  CHECK(has_finding(report, FindingId::prediction_contradicted));
}

TEST_CASE("a gate takes no weaker evidence than it was told to") {
  const Report emulated = healthy().launch(Evidence::emulated).judge();
  CHECK(status_of(emulated, "cuda", Evidence::emulated) == ExitStatus::met);
  CHECK(status_of(emulated, "cuda", Evidence::device) == ExitStatus::undecided);
  CHECK(status_of(emulated, "cuda:between_nodes", Evidence::emulated) == ExitStatus::undecided);
  CHECK(status_of(healthy().judge(), "cuda", Evidence::emulated) == ExitStatus::undecided);
}

TEST_CASE("no gate passes on a report whose launches or steps were removed") {
  Report report = healthy().launch(Evidence::device).judge();
  REQUIRE(failing_on(report, "error") == ExitStatus::met);
  SUBCASE("launches") { report.facts.runs.clear(); }
  SUBCASE("steps") {
    for (RankLog& rank : report.facts.runs.front().ranks) rank.steps.clear();
  }
  CHECK(status_of(report, "cuda:allreduce", Evidence::emulated) == ExitStatus::undecided);
  CHECK(failing_on(report, "error") == ExitStatus::undecided);
}

TEST_CASE("a crash in MPI_Finalize fails both kinds of gate") {
  FactsBuilder facts = healthy();
  RankLog& rank = facts.launch(Evidence::device).last_rank();
  rank.phase = Phase::finalizing;
  rank.death = DeathReport{.signal = 11};
  CHECK(status_of(facts.judge(), "cuda", Evidence::device) == ExitStatus::not_met);
  CHECK(failing_on(facts.judge(), "error") == ExitStatus::not_met);
}

TEST_CASE("a failure that a tight limit puts in doubt names the limit, and passes no gate") {
  const Report report = healthy()
                            .limit({Resource::open_files, 40})
                            .launch(Evidence::device)
                            .except(Operation::put, Memory::device, Outcome::mpi_error)
                            .judge();
  CHECK(has_finding(report, FindingId::process_limit_too_low));
  CHECK(failing_on(report, "one-sided-or-io-unsupported") == ExitStatus::undecided);
}

TEST_CASE("a tight limit is named where host buffers fail too") {
  FactsBuilder facts = healthy();
  facts.limit({Resource::open_files, 40}).launch(Evidence::device);
  facts.except(Operation::send_recv, Memory::host, Outcome::mpi_error);
  CHECK(cuda(facts.judge()).verdict == Verdict::unknown);
  CHECK(has_finding(facts.judge(), FindingId::process_limit_too_low));
}

}  // namespace
}  // namespace gmd
