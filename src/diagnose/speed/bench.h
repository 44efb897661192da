// What `bench` can time, and what its timings say.
#pragma once

#include "diagnose/judge/assessment.h"

namespace gmd::inline diagnose {

/// What can be timed honestly, and why the rest cannot.
std::pair<std::vector<Buffers>, std::string> what_to_time(const Assessment& own);

Bench read_bench(const Facts& facts, const Assessment& own);
Findings bench_findings(const Bench& bench);

}  // namespace gmd::inline diagnose
