// Which settings would turn a verdict to `yes`, found by predicting again under each finding's fix.
#pragma once

#include "diagnose/prediction.h"

namespace gmd::inline diagnose {

/// The facts as they would be under `change`, without the queries that no longer apply.
Facts changed(const Facts& facts, const Change& change);

/// Best first. Each is predicted to give `yes`, and has no setting that it could do without.
std::vector<Change> candidate_changes(const Facts& facts, Backend backend);

}  // namespace gmd::inline diagnose
