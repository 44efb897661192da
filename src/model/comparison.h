// What changed between two reports or two surveys.
#pragma once

#include "model/report.h"

namespace gmd {

/// From worst to best. `weakened` is a capability that is no longer as sure as it was.
GMD_ENUM(Effect, lost, weakened, changed, gained)
GMD_ENUM(Topic, installation, verdict, link, route, operation, version, setting, finding)

struct Difference {
  Effect effect = Effect::changed;
  Topic topic = Topic::verdict;
  std::optional<Backend> backend;
  std::string name;
  std::string before;  ///< empty where there was nothing
  std::string after;
  std::string reason;
  std::string installation;  ///< in surveys
  std::optional<Step> step;  ///< for an operation
};

struct Comparison {
  std::vector<Difference> differences;  ///< by installation, and the worst first

  [[nodiscard]] std::size_t count(Effect effect) const {
    return static_cast<std::size_t>(
        std::count_if(differences.begin(), differences.end(),
                      [&](const Difference& one) { return one.effect == effect; }));
  }
};

}  // namespace gmd
