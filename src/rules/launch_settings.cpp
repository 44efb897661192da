#include "rules/launch_settings.h"

#include "rules/descriptors.h"

namespace gmd::inline rules {

std::string LaunchOption::take() {
  is_read = true;
  if (attached) return *std::exchange(attached, std::nullopt);
  return at < line.size() ? line[at++] : "";
}

void LaunchOption::set(const std::string& variable, const std::string& value) {
  is_read = true;
  settings.push_back({variable, value, SettingSource::launcher});
}

bool LaunchOption::assign(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals != std::string::npos) set(word.substr(0, equals), word.substr(equals + 1));
  return equals != std::string::npos;
}

Settings launch_line_settings(const Words& line) {
  LaunchOption option{line};
  for (bool after_env = false; option.at < line.size();) {
    const std::string& word = line[option.at++];
    if (!word.starts_with('-')) {
      after_env = (after_env && option.assign(word)) || file_name(word) == "env";
      continue;
    }
    const std::size_t equals = word.find('=');
    option.name = trim(word.substr(0, equals), "-");
    option.attached =
        equals != std::string::npos ? std::optional(word.substr(equals + 1)) : std::nullopt;
    option.is_read = false;
    for (const Names* names : all_names()) {
      if (names->read_option != nullptr && !option.is_read) names->read_option(option);
    }
  }
  return option.settings;
}

}  // namespace gmd::inline rules
