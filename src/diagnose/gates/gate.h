// --require, --accept and --fail-on: from a report to an exit status.
#pragma once

#include "model/report.h"

namespace gmd::inline diagnose {

enum class ExitStatus : std::uint8_t {
  met = 0,
  not_met = 1,
  bad_input = 2,
  undecided = 3,
  internal_error = 4
};

/// BACKEND[:WHAT,...]
struct Requirement {
  std::string text;
  std::optional<Backend> backend;  ///< none: any
  std::vector<Operation> operations;
  bool verdict = false;
  bool between_nodes = false;
  bool built = false;
  bool direct = false;

  /// Throws InputError.
  static Requirement parse(const std::string& text);
};

struct Gates {
  std::vector<Requirement> requirements;
  Evidence accept = Evidence::device;
  std::vector<FindingId> failing_ids;
  std::optional<Severity> failing_severity;  ///< this and worse

  /// Takes a finding's ID or a severity. Throws InputError.
  void fail_on(const std::string& text);
  [[nodiscard]] bool fails_on_findings() const { return !failing_ids.empty() || failing_severity; }
};

struct GateResult {
  ExitStatus status = ExitStatus::met;
  Words reasons;  ///< a line for each gate that is not met
};

GateResult apply_gates(const Report& report, const Gates& gates);

}  // namespace gmd::inline diagnose
