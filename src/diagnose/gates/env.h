// From a report to the variables that a user's shell should get, or to why it gets none.
#pragma once

#include "diagnose/gates/gate.h"
#include "model/exports.h"

namespace gmd::inline diagnose {

struct EnvResult {
  ExitStatus status = ExitStatus::met;
  std::vector<Export> exports;  ///< empty unless the status is `met`
  Words messages;
};

/// The gates give the weakest evidence that counts as proof, and what must work with the settings.
EnvResult settings_for_env(const Report& report, const Gates& gates);

/// Those of the winner.
EnvResult settings_for_tune(const Report& report);

}  // namespace gmd::inline diagnose
