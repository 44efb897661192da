#pragma once

#include "model/report.h"

namespace gmd::inline report {

/// Latency and bandwidth against size, as inline SVG. `scope` has timings.
std::string render_plots(const BenchScope& scope);

}  // namespace gmd::inline report
