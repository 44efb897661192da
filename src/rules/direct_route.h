// What vendors' rules share when they predict the route of large sends, and offer other settings.
#pragma once

#include "rules/prediction.h"

namespace gmd::inline rules {

/// Settings that may be faster, for `tune` to try.
struct Tweak {
  std::string name;
  Change change;
  bool is_for_network = false;  ///< and so not tried on one node
};

using Tweaks = std::vector<Tweak>;

inline Tweak tweak(std::string name, const std::string& variable, const std::string& value) {
  return {std::move(name), {.env = {{variable, value}}}};
}

inline Tweak network_tweak(std::string name, const std::string& variable,
                           const std::string& value) {
  return {std::move(name), {.env = {{variable, value}}}, true};
}

/// Among the settings that rules read, and among the others. The last spelling that is set wins.
const Setting* find_anywhere(const Facts& facts, const Words& spellings);

/// For a switch that is 0 or 1, and on by default.
void check_ipc_switch(Path& path, const Setting* setting);

/// For the smallest message that takes IPC, in bytes.
void check_ipc_threshold(Path& path, const Setting* setting, const std::string& usual);

}  // namespace gmd::inline rules
