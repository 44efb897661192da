// UCX's configuration file, in the dialect of the inih library that reads it.
#include "inspect/stack.h"

namespace gmd::inline inspect {
namespace {

/// Whether a condition of a ucx.conf section holds here. Nothing if that cannot be told.
std::optional<bool> condition_holds(const Facts& facts, const FileSystem& files,
                                    std::string_view name, const std::string& pattern) {
  const auto matches = [&](std::string_view value) {
    return matches_glob(lower(pattern), lower(trim(value)));
  };
  if (name == "Product name")
    return matches(files.text("/sys/devices/virtual/dmi/id/product_name"));
  if (facts.node.machine != "x86_64") return std::nullopt;
  if (name == "CPU model")
    return matches("grace") || matches("vera") ? std::optional(false) : std::nullopt;
  const std::string cpus = files.text("/proc/cpuinfo");
  if (cpus.empty()) return std::nullopt;
  return matches(contains(cpus, "AuthenticAMD") ? "AMD" : "Intel");
}

}  // namespace

void read_ucx_file(Facts& facts, const FileSystem& files, const std::string& path) {
  Settings found;
  std::vector<std::pair<std::string, std::string>> conditions;
  for (int number = 0;
       const std::string& whole : split(read_settings_file(facts, files, path), "\n", true)) {
    ++number;
    const std::string_view line =
        trim(std::string_view(whole).substr(0, std::min(whole.find(" ;"), whole.find("\t;"))));
    if (line.starts_with('[')) conditions.clear();
    const std::size_t equals = line.find_first_of("=:");
    if (equals == std::string_view::npos || starts_with_any(line, {"#", ";", "["})) continue;
    const Setting setting{std::string(trim(line.substr(0, equals))),
                          std::string(trim(line.substr(equals + 1))), SettingSource::file, path,
                          number};
    if (has(Words{"CPU model", "CPU vendor", "Product name"}, setting.name)) {
      conditions.emplace_back(setting.name, setting.value);
    }
    if (!contains(setting.name, "UCX_") ||
        (!is_known_setting(setting.name) && !nearly_spelled(setting.name)))
      continue;
    std::optional<bool> applies = true;
    for (const auto& [name, pattern] : conditions) {
      if (const auto holds = condition_holds(facts, files, name, pattern);
          holds != true && applies != false)
        applies = holds;
    }
    if (!applies)
      facts.problems.push_back({path, "sets " + setting.name + " for certain CPUs only", true});
    if (applies == true) found.push_back(setting);
  }
  std::for_each(found.rbegin(), found.rend(),
                [&](const Setting& setting) { add_weaker_setting(facts, setting); });
}

}  // namespace gmd::inline inspect
