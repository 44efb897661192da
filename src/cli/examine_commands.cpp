// The commands that look at this machine.
#include "cli/commands.h"
#include "cli/console.h"
#include "diagnose/gates/env.h"
#include "examine/examine.h"
#include "report/shell.h"
#include "survey/survey.h"

namespace gmd::inline cli {
namespace {

Survey survey_machine(const Options& options, const Environment& environment) {
  ProgressLine progress(environment);
  return survey_mpis(options.directories, options.target.question, environment,
                     Resources::beside_this_program(),
                     [&](const std::string& activity) { progress.show(activity); });
}

ExitStatus print_exports(const EnvResult& result, Shell shell) {
  for (const std::string& message : result.messages) log_message(message);
  write_standard_output(result.status == ExitStatus::met ? render_exports(result.exports, shell)
                                                         : render_failure(shell));
  return result.status;
}

}  // namespace

Report examine_target(const Options& options, const Environment& environment) {
  ProgressLine progress(environment);
  return examine_mpi(options.target, environment, Resources::beside_this_program(),
                     [&](const std::string& activity) { progress.show(activity); });
}

ExitStatus run_check(const Options& options, const Environment& environment) {
  return deliver(examine_target(options, environment), options, environment);
}

ExitStatus run_survey(const Options& options, const Environment& environment) {
  return deliver(survey_machine(options, environment), options, environment);
}

ExitStatus run_env(const Options& options, const Environment& environment) {
  return print_exports(settings_for_env(examine_target(options, environment), options.gates),
                       options.shell);
}

ExitStatus run_tune(const Options& options, const Environment& environment) {
  Report report = examine_target(options, environment);
  const EnvResult result = settings_for_tune(report);
  deliver(std::move(report), options, environment);
  return options.format == Format::text ? print_exports(result, options.shell) : result.status;
}

}  // namespace gmd::inline cli
