#include "mpi/openmpi/stack.h"

namespace gmd::mpi::openmpi {

const Setting* find_parameter(const Settings& settings, const Words& variables) {
  for (const std::string& name : variables) {
    const Setting* setting = find_setting(settings, name);
    if (setting != nullptr && setting->source == SettingSource::override_file) return setting;
  }
  return find_last(settings, variables);
}

std::optional<bool> mca_bool(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of(" \t\n\v\f\r"), value.size()));
  if (const auto whole = to_number<long>(value.substr(value.starts_with('+') ? 1 : 0)))
    return *whole != 0;
  if (has(Words{"true", "t", "enabled", "yes", "y"}, value)) return true;
  if (has(Words{"", "false", "f", "disabled", "no", "n"}, value)) return false;
  return std::nullopt;
}

std::optional<std::int64_t> mca_number(std::string_view value) {
  value = trim(value, " \t\r");
  if (starts_with_any(value, {"0x", "0X"})) return scaled_number(value.substr(2), 16);
  return scaled_number(value, value.starts_with('0') ? 8 : 10);
}

OpenMpiStack::OpenMpiStack(const Facts& all_facts, Backend asked)
    : facts(all_facts),
      mpi(all_facts.mpi.value()),
      backend(asked),
      version(Version::parse(mpi.version)),
      accelerator(row_of(asked).short_name) {}

const Setting* OpenMpiStack::parameter(std::initializer_list<std::string_view> names) const {
  Words variables;
  for (const std::string_view name : names)
    variables.push_back(std::string(kMcaPrefix).append(name));
  return find_parameter(facts.settings, variables);
}

int OpenMpiStack::number(std::string_view name, int otherwise) const {
  const Setting* setting = parameter({name});
  if (setting == nullptr) return otherwise;
  return static_cast<int>(
      mca_number(setting->value).value_or(mca_bool(setting->value).value_or(false)));
}

Words OpenMpiStack::spellings(const std::string& framework, const std::string& name) const {
  const bool renamed =
      version.major >= 5 && framework == "btl" && (name == "sm" || name == "vader");
  return renamed ? Words{"sm", "vader"} : Words{name};
}

const Component* OpenMpiStack::installed(std::string_view framework, std::string_view name) const {
  const Words names = spellings(std::string(framework), std::string(name));
  for (const Component& component : mpi.components) {
    if (component.framework == framework && has(names, component.name)) return &component;
  }
  return nullptr;
}

bool OpenMpiStack::available(const std::string& framework, const std::string& name) const {
  const Component* component = installed(framework, name);
  return component != nullptr && list(framework).allows(spellings(framework, name)) &&
         (!component->plugin || broken_dependency(facts.libraries, component->library) == nullptr);
}

Fix OpenMpiStack::admit(const std::string& text, const std::string& framework,
                        const std::string& name) const {
  const NameList current = list(framework);
  return fix_by_setting(text, std::string(kMcaPrefix) + framework, current.admitting({name}),
                        current.setting());
}

}  // namespace gmd::mpi::openmpi
