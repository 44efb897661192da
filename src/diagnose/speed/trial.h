// Other settings, held against settings that work: all that passed with those must pass again.
#pragma once

#include "diagnose/judge/assessment.h"

namespace gmd::inline diagnose {

struct Trial {
  Assessment assessed;
  std::vector<Step> open;  ///< to launch next; none once the trial is over
  std::vector<Step> broken;
  std::string trouble;  ///< why it fails, where no step says so

  /// The job runs, and what decides the verdict still works.
  [[nodiscard]] bool works() const;

  /// "MPI_Put, pool buffers"
  [[nodiscard]] std::string describe_broken() const;
  [[nodiscard]] Request request() const;
};

/// `change` is to the user's own settings.
Trial try_change(const Facts& facts, const Assessment& base, const Change& change);

}  // namespace gmd::inline diagnose
