// What `bench` launches, and what its timings say.
#pragma once

#include "diagnose/clues.h"

namespace gmd::inline diagnose {

/// Call once the verdict's own launches are done.
std::optional<Request> next_bench_launch(const Facts& facts, Backend backend);

Bench read_bench(const Facts& facts, Backend backend);
Findings bench_findings(const Bench& bench);

}  // namespace gmd::inline diagnose
