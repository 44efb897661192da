// Facts for the rules, made without a machine.
#pragma once

#include "diagnose/diagnose.h"
#include "model/capability.h"
#include "rules/descriptors.h"

namespace gmd {

class FactsBuilder {
 public:
  /// The first product of the vendor, with CUDA code, on a node without a GPU.
  FactsBuilder(Vendor vendor, const std::string& version) {
    const Product& product = *std::ranges::find(products(), vendor, &Product::vendor);
    facts_.libraries = {{.name = "libmpi.so", .path = "/mpi/libmpi.so", .state = FileState::ok}};
    facts_.mpi = {.vendor = vendor,
                  .product = product.title,
                  .version = version,
                  .abi = product.abi,
                  .library = 0,
                  .gpu_code = {Backend::cuda}};
    facts_.launcher.kind = LauncherKind::hydra;
  }

  FactsBuilder& without_gpu_code() {
    facts_.mpi.value().gpu_code.clear();
    return *this;
  }

  /// NAME=VALUE, parted by blanks.
  FactsBuilder& settings(std::string_view assignments) {
    for (const auto& [name, value] : Environment::of(split(assignments, " ")))
      put_setting(facts_.settings, {name, value});
    return *this;
  }

  FactsBuilder& limit(ProcessLimit limit) {
    facts_.node.limits.push_back(limit);
    return *this;
  }

  /// Two ranks on one node, which pass every step.
  FactsBuilder& launch(Evidence evidence) {
    Run& run = facts_.runs.emplace_back();
    for (int number = 0; number < 2; ++number) {
      RankLog rank{.host = "node",
                   .rank = number,
                   .world_size = 2,
                   .phase = Phase::finished,
                   .device = DeviceReport{DeviceStatus::ready, evidence == Evidence::emulated}};
      for (const Step& step : all_steps()) {
        if (step.scope == Scope::within_node) rank.steps.push_back({step, Outcome::ok});
      }
      run.ranks.push_back(rank);
    }
    return *this;
  }

  /// Changes what the second rank of the last launch saw.
  FactsBuilder& except(Operation operation, Memory memory, Outcome outcome) {
    for (StepEvent& event : last_rank().steps) {
      if (event.step.operation == operation && event.step.memory == memory) event.outcome = outcome;
    }
    return *this;
  }

  RankLog& last_rank() { return facts_.runs.back().ranks.back(); }

  [[nodiscard]] Report judge() const {
    Report report;
    report.facts = facts_;
    report.diagnosis = make_diagnosis(facts_);
    return report;
  }

 private:
  Facts facts_;
};

inline bool has_finding(const Report& report, FindingId id) {
  return std::ranges::count(report.diagnosis.findings, id, &Finding::id) > 0;
}

}  // namespace gmd
