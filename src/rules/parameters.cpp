#include "rules/parameters.h"

#include "rules/descriptors.h"

namespace gmd::inline rules {
namespace {

GMD_ENUM(ValueKind, flag, number, word, interfaces, fabric, files)

/// From best to worst.
enum class Effect : std::uint8_t { none, files, other_operations, unknown };

struct Entry {
  ValueKind kind = ValueKind::word;
  std::vector<std::pair<std::string, Effect>> values;
};

const std::string* prefix_in(const ParameterSyntax& syntax, std::string_view name) {
  return find_first(syntax.prefixes, [&](auto& prefix) { return name.starts_with(prefix); });
}

const std::vector<const ParameterSyntax*>& all_syntaxes() {
  static const auto all = [] {
    std::vector<const ParameterSyntax*> found;
    for (const Product& product : products()) {
      for (const ParameterSyntax& syntax : product.parameters) found.push_back(&syntax);
    }
    for (const Transport& transport : transports()) found.push_back(&transport.parameters);
    return found;
  }();
  return all;
}

Entry parse_entry(std::string_view line) {
  const Words words = split(line, " ");
  Entry entry{parse_enum<ValueKind>(words.at(1)).value()};
  for (auto word = words.begin() + 2; word != words.end(); ++word) {
    const Effect effect = pick(
        word->front(), {{'~', Effect::other_operations}, {'!', Effect::unknown}}, Effect::none);
    entry.values.emplace_back(word->substr(effect == Effect::none ? 0 : 1), effect);
  }
  return entry;
}

/// Lines of the tables that people write may start with a pattern. A file check has no time to
/// index the thousands of measured ones, so those are searched as text.
std::string_view line_for(const ParameterTable& table, const std::string& name, bool has_patterns) {
  for (std::size_t at = 0; at < table.text.size();) {
    if (!has_patterns) at = table.text.find(name + ' ', at);
    if (at == std::string_view::npos) break;
    const std::string_view line = table.text.substr(at, table.text.find('\n', at) - at);
    const std::string_view first = line.substr(0, line.find(' '));
    const bool starts_line = at == 0 || table.text[at - 1] == '\n';
    if (starts_line &&
        (first == name || (contains(first, "*") && matches_glob(std::string(first), name))))
      return line;
    at += line.size() + 1;
  }
  return "";
}

std::optional<Entry> find_entry(const ParameterSyntax& syntax, const std::string& name) {
  const std::string usual = syntax.prefixes.front() + name.substr(prefix_in(syntax, name)->size());
  for (const std::string_view wanted : {"modelled", "reviewed", ""}) {
    for (const ParameterTable& table : parameter_tables()) {
      const bool is_written = table.name == "modelled" || table.name == "reviewed";
      // The rules may read a variable under one of its spellings only.
      if ((is_written ? table.name : "") != wanted ||
          (wanted == "modelled" && !is_known_setting(name)))
        continue;
      std::string_view line = line_for(table, name, is_written);
      if (line.empty() && usual != name) line = line_for(table, usual, is_written);
      if (!line.empty()) return parse_entry(line);
    }
  }
  return std::nullopt;
}

/// A number between two that were tried does as the worse of them.
Effect effect_between(const Entry& entry, std::int64_t number) {
  std::map<std::int64_t, Effect> tried;
  for (const auto& [value, effect] : entry.values) {
    if (const auto point = to_number<std::int64_t>(value)) tried[*point] = effect;
  }
  const auto above = tried.lower_bound(number);
  if (above != tried.end() && above->first == number) return above->second;
  if (above == tried.end() || above == tried.begin()) return Effect::unknown;
  // As a size, 0 stands for the default, and says nothing of a few bytes.
  if (std::prev(above)->first <= 0 && above->first >= 1024 && number < 256) return Effect::unknown;
  return std::max(above->second, std::prev(above)->second);
}

/// One number, or one for each key, as in intra:1m,inter:256k.
Effect effect_of_numbers(const Entry& entry, const std::string& value,
                         const ParameterSyntax& syntax) {
  // A parameter that also takes words has a stricter reader, which rejects a carriage return.
  const bool takes_words = std::ranges::any_of(
      entry.values, [](auto& one) { return !to_number<std::int64_t>(one.first); });
  Effect worst =
      value.empty() || (takes_words && contains(value, "\r")) ? Effect::unknown : Effect::none;
  for (std::string part : syntax.keys.empty() ? Words{value} : split(value, ",", true)) {
    const std::string key = part.substr(0, part.find(':')) + ':';
    if (has(syntax.keys, key) && part.starts_with(key) &&
        std::ranges::any_of(entry.values, [&](auto& one) { return contains(one.first, key); }))
      part.erase(0, key.size());
    else if (part != value)
      return Effect::unknown;
    const auto* listed = find_first(entry.values, [&](auto& one) { return one.first == part; });
    const auto number = syntax.read_number(part);
    worst = std::max(worst, listed != nullptr ? listed->second
                            : number          ? effect_between(entry, *number)
                                              : Effect::unknown);
  }
  return worst;
}

Effect effect_of(const Setting& setting, const ParameterSyntax& syntax, const Node& node) {
  const auto entry = find_entry(syntax, setting.name);
  if (!entry) return Effect::unknown;
  std::string value = syntax.ignores_case ? lower(setting.value) : setting.value;
  if (entry->kind == ValueKind::interfaces)
    return node.has_interface_among(split(value, ",")) ? Effect::none : Effect::unknown;
  // The first value is for any node, and the others need a card.
  if (entry->kind == ValueKind::fabric && node.cards.empty())
    return matches_glob(entry->values.front().first, value) ? Effect::none : Effect::unknown;
  if (entry->kind == ValueKind::flag) {
    std::optional<bool> on =
        value == "0" || value == "1" ? std::optional(value == "1") : std::nullopt;
    if (syntax.read_flag != nullptr) on = syntax.read_flag(setting.value);
    if (!on) return Effect::unknown;
    value = *on ? "true" : "false";
  }
  for (const auto& [pattern, effect] : entry->values) {
    if (matches_glob(pattern, value)) return effect;
  }
  if (entry->kind == ValueKind::files) return Effect::files;
  return entry->kind == ValueKind::number ? effect_of_numbers(*entry, value, syntax)
                                          : Effect::unknown;
}

Finding effect_unknown(const Setting& setting) {
  Finding finding{
      .id = FindingId::setting_effect_unknown,
      .summary = formatted("The tool does not know what this value of {} does to device buffers",
                           setting.name),
      .evidence = {evidence_of(setting)},
      .fix = {"Remove it, or test it with transfers: --depth live."}};
  if (can_unset(setting)) finding.fix.change.unset = {setting.name};
  return finding;
}

void vet(Prediction& prediction, const Facts& facts, const ParameterSyntax& syntax,
         const auto& is_in_effect) {
  for (const Settings* settings : {&facts.settings, &facts.parameters}) {
    for (const Setting& setting : *settings) {
      if (prefix_in(syntax, setting.name) == nullptr) continue;
      const Effect effect = effect_of(setting, syntax, facts.node);
      for (Path* path : prediction.paths()) {
        // A rule may have said more about it already.
        const bool is_explained = std::ranges::any_of(path->causes, [&](const Finding& cause) {
          return has(cause.evidence, evidence_of(setting));
        });
        if (effect == Effect::none || path->point_to_point == Answer::no) continue;
        // A transport that carries no messages can still serve windows.
        if (!is_in_effect(*path)) {
          path->doubt(Family::one_sided);
        } else if (effect < Effect::unknown) {
          for (const Family family : all_of<Family>()) {
            if (effect == Effect::other_operations || family == Family::files) path->doubt(family);
          }
          add_once(prediction.unsettling, setting.name);
        } else if (!is_explained || path->verdict() == Verdict::yes) {
          path->put_in_doubt(effect_unknown(setting));
        }
      }
    }
  }
}

}  // namespace

std::optional<std::int64_t> scaled_number(std::string_view text, int base) {
  const std::size_t unit =
      text.empty() ? std::string_view::npos : std::string_view("kKmMgG").find(text.back());
  if (unit == std::string_view::npos) return to_number<std::int64_t>(text, base);
  const auto number = to_number<std::int32_t>(text.substr(0, text.size() - 1), base);
  return number ? std::optional(*number * (std::int64_t{1024} << (unit / 2 * 10))) : std::nullopt;
}

bool is_parameter(std::string_view name) {
  return std::ranges::any_of(all_syntaxes(), [&](auto* one) { return prefix_in(*one, name); });
}

bool value_matters(const std::string& name) {
  return std::ranges::any_of(all_syntaxes(), [&](const ParameterSyntax* syntax) {
    const auto entry =
        prefix_in(*syntax, name) != nullptr ? find_entry(*syntax, name) : std::nullopt;
    return entry && (entry->values.empty() || !trim(entry->values.front().first, "*").empty());
  });
}

bool can_unset(const Setting& setting) {
  return setting.source == SettingSource::environment &&
         std::ranges::all_of(
             setting.name, [](unsigned char one) { return std::isalnum(one) != 0 || one == '_'; });
}

Settings tuning_in_effect(const Facts& facts, const Path& path) {
  std::vector<ParameterSyntax> syntaxes = product_of(facts.mpi.value()).parameters;
  for (const Transport& transport : transports()) {
    if (path.*transport.is_started) syntaxes.push_back(transport.parameters);
  }
  Settings found;
  for (const Setting& setting : facts.parameters) {
    const auto* syntax =
        find_first(syntaxes, [&](auto& one) { return prefix_in(one, setting.name) != nullptr; });
    if (syntax == nullptr) continue;
    const auto entry = find_entry(*syntax, setting.name);
    const bool picks_network =
        contains(setting.name, "_if_") ||
        (entry && (entry->kind == ValueKind::interfaces || entry->kind == ValueKind::fabric));
    if (!picks_network && value_matters(setting.name) == entry.has_value())
      found.push_back(setting);
  }
  return found;
}

void doubt_unknown_settings(Prediction& prediction, const Facts& facts) {
  for (const ParameterSyntax& syntax : product_of(facts.mpi.value()).parameters)
    vet(prediction, facts, syntax, [](const Path&) { return true; });
  for (const Transport& transport : transports())
    vet(prediction, facts, transport.parameters,
        [&](const Path& path) { return path.*transport.is_started; });
}

}  // namespace gmd::inline rules
