// The settings that no rule reads, held against what share/parameters says of them.
#pragma once

#include <span>

#include "rules/prediction.h"

namespace gmd::inline rules {

/// How a vendor or a transport names its parameters, and reads their values.
struct ParameterSyntax {
  Words prefixes;                                                      ///< the tables use the first
  std::optional<bool> (*read_flag)(std::string_view value) = nullptr;  ///< null: only 0 and 1
  std::optional<std::int64_t> (*read_number)(std::string_view value) = to_whole_number;
  bool ignores_case = false;  ///< in words
  Words keys;                 ///< such as "intra:", where a setting can have a number for each

  static std::optional<std::int64_t> to_whole_number(std::string_view value) {
    return to_number<std::int64_t>(value);
  }
};

/// A number that may end in k, m or g, in either case, for a power of 1024.
std::optional<std::int64_t> scaled_number(std::string_view text, int base);

struct ParameterTable {
  std::string_view name;
  std::string_view text;
};

std::span<const ParameterTable> parameter_tables();

/// It is named like a parameter of some vendor or transport.
bool is_parameter(std::string_view name);

/// Only then need a report hold its value.
bool value_matters(const std::string& name);

/// Those that no rule reads and that bear on this path, less those that pick a network.
Settings tuning_in_effect(const Facts& facts, const Path& path);

/// It is in the environment, under a name that a shell can take.
bool can_unset(const Setting& setting);

/// Takes back each yes that rests on a setting whose effect is not known.
void doubt_unknown_settings(Prediction& prediction, const Facts& facts);

}  // namespace gmd::inline rules
