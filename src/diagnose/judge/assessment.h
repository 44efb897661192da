// The prediction and the transfers, weighed once. Verdicts, findings and the plan are read off
// this.
#pragma once

#include "diagnose/observe/transfers.h"

namespace gmd::inline diagnose {

/// One backend under one set of settings.
struct Assessment {
  Backend backend = Backend::cuda;
  Change change;  ///< empty for the user's own settings
  Prediction prediction;
  Transfers transfers;
  ScopeVerdict within_node;
  ScopeVerdict between_nodes;
  ScopeVerdict overall;
  std::optional<std::string> failure_at_end;

  [[nodiscard]] bool launched() const { return !transfers.runs.empty(); }

  /// The verdict of the transfers alone: `unknown` until they reach a device.
  [[nodiscard]] Verdict tested() const {
    return overall.tested ? overall.verdict : Verdict::unknown;
  }

  /// As tested, and else as predicted.
  [[nodiscard]] OperationAnswers operations() const;

  /// The path of the scope that gave the verdict.
  [[nodiscard]] const Path& deciding_path() const;
};

struct BackendAssessment {
  bool asked = false;
  Assessment own;
  std::vector<Assessment> fixes;  ///< best first; none where the verdict is `yes`
};

/// One for each backend. They point into the facts.
using Assessments = std::vector<BackendAssessment>;

Assessments assess(const Facts& facts);
Assessment assess_under(const Facts& facts, Backend backend, const Change& change);

/// Some launchers give other nodes only the variables that the launch line names.
Change forwarded(Change change, const Facts& facts, Backend backend);

/// The verdict, the links and the fix, without the reason.
BackendDiagnosis judge(const Facts& facts, const BackendAssessment& assessed);

}  // namespace gmd::inline diagnose
