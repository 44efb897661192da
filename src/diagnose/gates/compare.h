// `diff`: what changed, and whether a capability went with it.
#pragma once

#include "diagnose/gates/gate.h"
#include "model/comparison.h"
#include "model/survey.h"

namespace gmd::inline diagnose {

Comparison compare(const Report& before, const Report& after);

/// Installations are matched by module name, or by prefix where they have no module.
Comparison compare(const Survey& before, const Survey& after);

ExitStatus status_of(const Comparison& comparison);

}  // namespace gmd::inline diagnose
