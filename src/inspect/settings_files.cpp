#include "inspect/stack.h"

namespace gmd::inline inspect {

void add_weaker_setting(Facts& facts, const Setting& setting) {
  if (is_known_setting(setting.name)) {
    if (find_setting(facts.settings, setting.name) == nullptr) facts.settings.push_back(setting);
    return;
  }
  constexpr std::size_t kMostMisspellings = 20;
  const auto is_same = [&](const Misspelling& old) { return old.written.name == setting.name; };
  if (facts.misspellings.size() == kMostMisspellings ||
      std::ranges::any_of(facts.misspellings, is_same))
    return;
  if (const auto meant = nearly_spelled(setting.name))
    facts.misspellings.push_back(
        {{setting.name, "", setting.source, setting.file, setting.line}, *meant});
}

std::string read_settings_file(Facts& facts, const FileSystem& files, const std::string& path) {
  FileText file = files.read(path);
  // What we may not read, the MPI may not either. Anything else it would try.
  if (!file.problem.empty())
    facts.problems.push_back({path, file.problem, !contains(file.problem, "denied")});
  std::string text = std::move(file.text).value_or("");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

}  // namespace gmd::inline inspect
