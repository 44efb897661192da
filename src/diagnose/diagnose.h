// Pure rules: the same facts always give the same diagnosis, on any machine.
#pragma once

#include "model/report.h"

namespace gmd::inline diagnose {

Diagnosis make_diagnosis(const Facts& facts);

}  // namespace gmd::inline diagnose
