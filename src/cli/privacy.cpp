#include "cli/privacy.h"

#include <pwd.h>
#include <unistd.h>

#include "inspect/node.h"
#include "report/edit_text.h"
#include "report/redactor.h"
#include "system/file_system.h"
#include "system/secrets.h"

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

}  // namespace

void make_fit_to_share(std::initializer_list<Saved*> results, const Options& options,
                       const Environment& environment) {
  const auto edit_all = [&](const TextEdit& edit) {
    for (Saved* saved : results) std::visit([&](auto& result) { edit_text(result, edit); }, *saved);
  };
  const Secrets secrets(environment, options.target.launcher);
  edit_all([&](std::string& text) { text = secrets.scrub_credentials(std::move(text)); });
  if (!options.redact) return;
  Redactor redactor = redactor_for_this_account(environment);
  for (Saved* saved : results) std::visit([&](auto& result) { redactor.learn(result); }, *saved);
  edit_all([&](std::string& text) { redactor.replace_names(text); });
}

}  // namespace gmd::inline cli
