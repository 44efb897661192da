#include <unistd.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "examine/rank.h"
#include "model/errors.h"
#include "privacy/secrets.h"
#include "protocol/watch_orders.h"
#include "report/shell.h"
#include "runner/probe_command.h"
#include "system/limits.h"

namespace gmd::inline cli {
namespace {

/// `shell` is set once it is known.
ExitStatus run(const Words& arguments, Shell& shell) {
  Words assignments;
  for (char** entry = environ; *entry != nullptr; ++entry) assignments.emplace_back(*entry);
  const Environment environment = Environment::of(assignments);
  if (!arguments.empty() && arguments.front() == kRankCommand) {
    run_as_rank({arguments.begin() + 1, arguments.end()}, environment,
                Resources::beside_this_program());
  }
  if (!arguments.empty() && arguments.front() == kWatchCommand)
    return run_launched_rank({arguments.begin() + 1, arguments.end()}, environment);
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
  const auto options = parse_options(arguments);
  if (!options) return ExitStatus::met;
  shell = options->shell;
  check_outputs(*options, environment);
  switch (options->command) {
    case Command::check:
    case Command::bench: return run_check(*options, environment);
    case Command::run:
      std::signal(SIGPIPE, on_broken_pipe);  // the program inherits it
      return run_program(*options, environment);
    case Command::env: return run_env(*options, environment);
    case Command::tune: return run_tune(*options, environment);
    case Command::survey: return run_survey(*options, environment);
    case Command::show: return run_show(*options, environment);
    case Command::diff: return run_diff(*options, environment);
    case Command::triage: return run_triage(*options, environment);
    case Command::explain: return run_explain(*options, environment);
  }
  return ExitStatus::internal_error;
}

}  // namespace
}  // namespace gmd::inline cli

int main(int argc, char** argv) {
  using gmd::ExitStatus;
  gmd::Shell shell = gmd::Shell::sh;
  const auto give_up = [&](const std::string& why, ExitStatus status) {
    gmd::log_message(gmd::hide_evident_secrets(why));
    // The status of `eval "$(gpu-mpi-doctor env)"` is that of the lines.
    if (argc > 1 &&
        (argv[1] == name_of(gmd::Command::env) || argv[1] == name_of(gmd::Command::tune)))
      std::fputs(std::string(render_failure(shell)).c_str(), stdout);
    return static_cast<int>(status);
  };
  try {
    return static_cast<int>(gmd::run({argv + 1, argv + argc}, shell));
  } catch (const gmd::Interrupted& interrupted) {
    // Dying of the signal tells a calling shell to stop its script too.
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
    return 128 + interrupted.signal;
  } catch (const gmd::InputError& error) {
    return give_up(error.what(), ExitStatus::bad_input);
  } catch (const gmd::Shortage& error) {
    return give_up(error.what() + gmd::mention_limits(), ExitStatus::undecided);
  } catch (const std::bad_alloc&) {
    return give_up("out of memory" + gmd::mention_limits(), ExitStatus::undecided);
  } catch (const std::exception& error) {
    return give_up(std::string("internal error: ") + error.what(), ExitStatus::internal_error);
  }
}
