#pragma once

#include "diagnose/judge/assessment.h"

namespace gmd::inline diagnose {

/// What to run next, side by side. Empty when nothing more could change the answer.
std::vector<Request> next_requests(const Facts& facts, const Assessments& assessments);

}  // namespace gmd::inline diagnose
