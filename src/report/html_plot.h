#pragma once

#include "model/report.h"

namespace gmd::inline report {

/// Latency and bandwidth against size, as inline SVG. `scope` has timings.
std::string render_plots(const BenchScope& scope);

/// A bar for the speed of each set.
std::string render_plot(const Tuning& tuning);

}  // namespace gmd::inline report
