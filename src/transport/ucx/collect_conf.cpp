// UCX's configuration file, in the dialect of the inih library that reads it.
#include "transport/ucx/collect.h"

namespace gmd::transport::ucx {
namespace {

/// What a section's conditions are held against, read once.
class ThisMachine {
 public:
  ThisMachine(const Facts& facts, const FileSystem& files) : facts_(facts), files_(files) {}

  /// Nothing if that cannot be told.
  std::optional<bool> meets(std::string_view name, const std::string& pattern) {
    const auto matches = [&](std::string_view value) {
      return matches_glob(lower(pattern), lower(trim(value)));
    };
    if (name == "Product name") {
      if (!product_) product_ = files_.text("/sys/devices/virtual/dmi/id/product_name");
      return matches(*product_);
    }
    if (facts_.node.machine != "x86_64") return std::nullopt;
    if (name == "CPU model")
      return matches("grace") || matches("vera") ? std::optional(false) : std::nullopt;
    if (!maker_) {
      const std::string cpus = files_.text("/proc/cpuinfo");
      maker_ = cpus.empty() ? "" : contains(cpus, "AuthenticAMD") ? "AMD" : "Intel";
    }
    return maker_->empty() ? std::nullopt : std::optional(matches(*maker_));
  }

 private:
  const Facts& facts_;
  const FileSystem& files_;
  std::optional<std::string> product_;
  std::optional<std::string> maker_;
};

}  // namespace

void read_ucx_file(Facts& facts, const FileSystem& files, const std::string& path) {
  Settings found;
  ThisMachine machine(facts, files);
  std::optional<bool> applies = true;
  bool doubted = false;
  for (int number = 0;
       const std::string& whole : split(read_settings_file(facts, files, path), "\n", true)) {
    ++number;
    const std::string_view line =
        trim(std::string_view(whole).substr(0, std::min(whole.find(" ;"), whole.find("\t;"))));
    if (line.starts_with('[')) applies = true;
    const std::size_t equals = line.find_first_of("=:");
    if (equals == std::string_view::npos || starts_with_any(line, {"#", ";", "["})) continue;
    const Setting setting{std::string(trim(line.substr(0, equals))),
                          std::string(trim(line.substr(equals + 1))), SettingSource::file, path,
                          number};
    if (has(std::array{"CPU model", "CPU vendor", "Product name"}, setting.name) &&
        applies != false) {
      if (const auto met = machine.meets(setting.name, setting.value); met != true) applies = met;
    }
    if (!contains(setting.name, "UCX_")) continue;
    if (!applies && is_known_setting(setting.name) && !std::exchange(doubted, true))
      facts.problems.push_back({path, "sets " + setting.name + " for certain CPUs only", true});
    if (applies == true) found.push_back(setting);
  }
  std::for_each(found.rbegin(), found.rend(),
                [&](const Setting& setting) { add_weaker_setting(facts, setting); });
}

}  // namespace gmd::transport::ucx
