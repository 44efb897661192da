// One function for each command. Each throws InputError for bad input.
#pragma once

#include "cli/options.h"
#include "report/json.h"

namespace gmd::inline cli {

ExitStatus run_check(const Options& options, const Environment& environment);
ExitStatus run_env(const Options& options, const Environment& environment);
ExitStatus run_survey(const Options& options, const Environment& environment);
ExitStatus run_show(const Options& options, const Environment& environment);
ExitStatus run_diff(const Options& options, const Environment& environment);
ExitStatus run_triage(const Options& options, const Environment& environment);
ExitStatus run_explain(const Options& options, const Environment& environment);

/// Examines the MPI that the options name, showing progress.
Report examine_target(const Options& options, const Environment& environment);

Saved load_saved(const std::string& path, bool judge_again);

/// Publishes a report or a survey, and applies the gates.
ExitStatus deliver(Saved result, const Options& options, const Environment& environment);

}  // namespace gmd::inline cli
