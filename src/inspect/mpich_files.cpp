// The settings files of MPICH and its derivatives.
#include "inspect/stack.h"

namespace gmd::inline inspect {

/// As read_config_files does: each line is a setenv, and a bad one ends the file.
void read_mpich_file(Facts& facts, const FileSystem& files, const std::string& path) {
  for (int number = 0;
       const std::string& line : split(read_settings_file(facts, files, path), "\n", true)) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t equals = line.find('=');
    if (equals == 0 || equals == std::string::npos) return;
    const Words values = split(line.substr(equals + 1), " \t\r\f\v");
    if (values.empty()) return;
    const std::size_t end = std::min(line.find(":force"), equals);
    if (const std::string name = line.substr(0, end); end < equals && is_known_setting(name)) {
      put_setting(facts.settings, {name, values[0], SettingSource::override_file, path, number});
    } else {
      add_weaker_setting(facts, {name, values[0], SettingSource::file, path, number});
    }
  }
}

void read_mvapich2_files(Facts& facts, const FileSystem& files, const Environment& environment) {
  const auto ignored = [&](const char* name) {
    return to_number(environment.get(name)).value_or(0) != 0;
  };
  Words paths;
  if (!ignored("MV2_IGNORE_USER_CONFIG")) {
    const std::string named = environment.get("MV2_USER_CONFIG");
    paths.push_back(named.empty() ? environment.get("HOME") + "/.mvapich2.conf" : named);
  }
  if (!ignored("MV2_IGNORE_SYSTEM_CONFIG")) paths.emplace_back("/etc/mvapich2.conf");
  for (const std::string& path : paths) {
    for (int number = 0;
         const std::string& whole : split(read_settings_file(facts, files, path), "\n", true)) {
      ++number;
      const Words parts = split(whole.substr(0, whole.find('#')), "= \t\r");
      if (parts.size() == 2)
        add_weaker_setting(facts, {parts[0], parts[1], SettingSource::file, path, number});
    }
  }
}

}  // namespace gmd::inline inspect
