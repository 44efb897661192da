// Pure rules: the same facts always give the same diagnosis, on any machine.
#pragma once

#include "diagnose/judge/assessment.h"

namespace gmd::inline diagnose {

Diagnosis make_diagnosis(const Facts& facts, const Assessments& assessments);

inline Diagnosis make_diagnosis(const Facts& facts) { return make_diagnosis(facts, assess(facts)); }

}  // namespace gmd::inline diagnose
