#include "rules/direct_route.h"

namespace gmd::inline rules {

const Setting* find_anywhere(const Facts& facts, const Words& spellings) {
  const Setting* winner = nullptr;
  for (const std::string& name : spellings) {
    for (const Settings* settings : {&facts.parameters, &facts.settings}) {
      if (const Setting* setting = find_setting(*settings, name)) winner = setting;
    }
  }
  return winner;
}

void check_ipc_switch(Path& path, const Setting* setting) {
  if (setting != nullptr &&
      has(Words{"0", "no", "off", "false", "disable"}, lower(trim(setting->value))))
    path.take_detour({*setting, "turns IPC off", "1"});
}

void check_ipc_threshold(Path& path, const Setting* setting, const std::string& usual) {
  if (setting != nullptr && to_number<std::uint64_t>(trim(setting->value)) > kLargeSend)
    path.take_detour({*setting, "keeps IPC for even larger messages", usual});
}

}  // namespace gmd::inline rules
