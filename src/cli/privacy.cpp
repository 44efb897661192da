#include "cli/privacy.h"

#include <pwd.h>
#include <unistd.h>

#include "inspect/node.h"
#include "privacy/secret_names.h"
#include "privacy/secrets.h"
#include "report/edit_text.h"
#include "report/redactor.h"
#include "system/file_system.h"

namespace gmd::inline cli {
namespace {

Redactor redactor_for_this_account(const Environment& environment) {
  Redactor redactor;
  Words homes{environment.get("HOME")};
  for (const char* name : {"USER", "LOGNAME", "SUDO_USER"})
    redactor.add_user(environment.get(name));
  if (const passwd* account = getpwuid(getuid())) {
    redactor.add_user(account->pw_name);
    homes.emplace_back(account->pw_dir);
  }
  for (const std::string& home : homes) {
    redactor.add_home(home);
    redactor.add_home(FileSystem().real_path(home));
  }
  redactor.add_host(host_name());
  for (const char* name : {"HOSTNAME", "SLURM_SUBMIT_HOST", "PBS_O_HOST"})
    redactor.add_host(environment.get(name));
  return redactor;
}

/// Findings quote settings, so a credential in one is hidden everywhere. No other value is sought
/// in the tool's own words: that would garble them, and show what the value is.
void hide_secrets(Report& report, const Secrets& secrets) {
  Words credentials;
  for (Setting& setting : report.facts.settings) {
    // Reports of 0.1.0 hold the whole command.
    if (names_a_remote_shell(setting.name)) setting.value = without_arguments(setting.value);
    append(credentials, secrets.credentials_in(setting.value));
  }
  Words& line = report.facts.launcher.words;
  const Secrets by_name({}, {});
  line = by_name.hide_in_launch_line(line);
  for (Run& run : report.facts.runs) run.command = by_name.hide_in_launch_line(run.command);
  edit_text(report, [&](std::string& text) {
    text = Secrets::hide_values(hide_evident_secrets(text), credentials);
  });
}

void hide_secrets(Survey& survey, const Secrets& secrets) {
  for (Installation& one : survey.installations) {
    hide_secrets(one.report, secrets);
    one.problem = hide_evident_secrets(one.problem);
  }
}

}  // namespace

void make_fit_to_share(std::initializer_list<Saved*> results, const Options& options,
                       const Environment& environment) {
  const Secrets secrets(environment, options.target.launcher);
  for (Saved* saved : results)
    std::visit([&](auto& result) { hide_secrets(result, secrets); }, *saved);
  if (!options.redact) return;
  Redactor redactor = redactor_for_this_account(environment);
  for (Saved* saved : results) std::visit([&](auto& result) { redactor.learn(result); }, *saved);
  const TextEdit replace = [&](std::string& text) { redactor.replace_names(text); };
  for (Saved* saved : results)
    std::visit([&](auto& result) { edit_text(result, replace); }, *saved);
}

}  // namespace gmd::inline cli
