// The route of large sends: what was seen or is predicted, and which settings cost the direct one.
#pragma once

#include "diagnose/speed/trial.h"

namespace gmd::inline diagnose {

RouteVerdict judge_route(const Facts& facts, const Assessment& it, Scope scope);

struct Cure {
  std::vector<Detour> detours;  ///< none where staging is right, or there is no staging
  Change change;                ///< to the user's own settings; empty if no variable can do it
  std::optional<Trial> trial;   ///< one that is under way, or that confirmed the change
  bool is_guess = false;        ///< no rule and no launch shows that these are to blame
  Change refuted;               ///< the rules' cure, where a launch with it failed or still staged
};

/// For staging within a node under `base`.
Cure find_cure(const Facts& facts, const Assessment& base);

/// For the settings that `remedy` gives, or for the user's own where those work.
const Assessment& working_settings(const BackendAssessment& assessed);

/// Sets the routes and the fix of `judged`.
Findings judge_routes(BackendDiagnosis& judged, const Facts& facts,
                      const BackendAssessment& assessed);

/// The warning, without a word on proof. `cure` has detours.
Finding staged_through_host(const Cure& cure, bool seen);

}  // namespace gmd::inline diagnose
