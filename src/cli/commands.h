// One function for each command. Each throws InputError for bad input.
#pragma once

#include "cli/options.h"
#include "model/gated_report.h"
#include "report/json.h"

namespace gmd::inline cli {

ExitStatus run_check(const Options& options, const Environment& environment);
ExitStatus run_env(const Options& options, const Environment& environment);
ExitStatus run_tune(const Options& options, const Environment& environment);
ExitStatus run_survey(const Options& options, const Environment& environment);
ExitStatus run_show(const Options& options, const Environment& environment);
ExitStatus run_diff(const Options& options, const Environment& environment);
ExitStatus run_triage(const Options& options, const Environment& environment);
ExitStatus run_explain(const Options& options, const Environment& environment);

/// These give the job's own status, and may die of its signal.
ExitStatus run_program(const Options& options, const Environment& environment);
ExitStatus run_launched_rank(Words arguments, const Environment& environment);

/// Examines the MPI that the options name, showing progress.
Report examine_target(const Options& options, const Environment& environment);

Saved load_saved(const std::string& path, bool judge_again);

/// Each gate by itself, for the formats that list them.
std::vector<GateOutcome> outcomes_of(const Report& report, const Gates& gates);

/// Publishes a report or a survey, and applies the gates.
ExitStatus deliver(Saved result, const Options& options, const Environment& environment);

}  // namespace gmd::inline cli
