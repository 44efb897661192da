// Carries out requests. It survives whatever the MPI does, and judges nothing.
#pragma once

#include <functional>

#include "model/environment.h"
#include "model/facts.h"
#include "system/resources.h"

namespace gmd::inline runner {

/// Is told what is being waited for.
using Progress = std::function<void(const std::string& activity)>;

struct Runner {
  const Environment& environment;
  const Resources& resources;
  const Words& user_line;
  Progress progress;

  /// Runs them side by side.
  [[nodiscard]] std::vector<Run> run(const Facts& facts,
                                     const std::vector<Request>& requests) const;
};

}  // namespace gmd::inline runner
