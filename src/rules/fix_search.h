// Which settings would turn a verdict to `yes`, found by predicting again under each finding's fix.
#pragma once

#include "rules/prediction.h"

namespace gmd::inline rules {

struct CandidateFix {
  Change change;
  Prediction prediction;  ///< under the change: `yes`, unless a setting's effect is not known
};

/// Best first, and each without a setting that it could do without. The first is empty if the rules
/// see no fault; the others remove settings of unknown effect, or take slower routes.
std::vector<CandidateFix> candidate_fixes(const Facts& facts, Backend backend);

/// The facts as they would be with the change, and without the runs.
Facts facts_under(const Facts& facts, const Change& change);

struct TracedDetours {
  std::vector<Detour> detours;
  Route without_them = Route::unknown;
};

/// Within a node, and under `change`. One setting can hide another, so each is undone in turn.
TracedDetours trace_detours(const Facts& facts, Backend backend, const Change& change);

}  // namespace gmd::inline rules
