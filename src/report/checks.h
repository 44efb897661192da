// Results as a list of checks, which is how CI systems take them.
#pragma once

#include "model/comparison.h"
#include "model/gated_report.h"
#include "model/survey.h"

namespace gmd::inline report {

/// `failure` is a no, `error` is "could not tell", and `skipped` was not tried.
GMD_ENUM(CheckState, failure, error, skipped, passed)

struct Check {
  std::string group;  ///< "cuda.within_node"
  std::string name;   ///< the same from run to run
  CheckState state = CheckState::passed;
  std::string message;
  Words details;
  std::optional<Severity> notice;  ///< set where it deserves an annotation of its own
};

struct Suite {
  std::string name;
  std::vector<Check> checks;
  double seconds = 0;
};

Suite checks_of(const GatedReport& gated);
Suite checks_of(const Survey& survey);
Suite checks_of(const Comparison& comparison);

std::string render_junit(const Suite& suite);

/// GitHub's workflow commands, the gravest first.
std::string render_annotations(const Suite& suite);

}  // namespace gmd::inline report
