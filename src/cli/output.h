// Writes a result to standard output and to each --output file.
#pragma once

#include "cli/options.h"
#include "model/comparison.h"
#include "model/gated_report.h"
#include "model/survey.h"
#include "model/triage.h"

namespace gmd::inline cli {

/// An allocation is costly, so this is not left until after the launch. Throws InputError.
void check_outputs(const Options& options, const Environment& environment);

/// Throws InputError, once all that can be written has been.
void publish(const GatedReport& gated, const Options& options, const Environment& environment);
void publish(const Survey& survey, const Options& options, const Environment& environment);
void publish(const Comparison& comparison, const Options& options, const Environment& environment);
void publish(const Triage& triage, const Options& options, const Environment& environment);

}  // namespace gmd::inline cli
