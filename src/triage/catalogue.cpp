#include "triage/catalogue.h"

// Its shared build would bring in a shared libstdc++.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "model/errors.h"
#include "rules/descriptors.h"

namespace gmd::inline triage {
namespace {

/// The file that holds named patterns for all the others, and no cause.
constexpr std::string_view kSharedFile = "triage";

/// Names can stand for names, so a small file could otherwise fill the memory.
constexpr std::size_t kLongestExpression = 8192;

[[noreturn]] void refuse(const toml::source_region& where, const std::string& why) {
  throw InputError((where.path ? *where.path : "") + ':' + std::to_string(where.begin.line) + ": " +
                   why);
}

template <class T>
T value_of(const toml::node& node, std::string_view key, const char* expected) {
  if (const auto value = node.value_exact<T>()) return *value;
  refuse(node.source(), std::string(key) + " must be " + expected);
}

std::string text_of(const toml::node& node, std::string_view key) {
  return value_of<std::string>(node, key, "a string");
}

template <NamedEnum E>
E choice_of(const toml::node& node, std::string_view key) {
  if (const auto value = parse_enum<E>(text_of(node, key))) return *value;
  const Words names(names_of(E{}).begin(), names_of(E{}).end());
  refuse(node.source(), std::string(key) + " must be one of " + join(names, ", "));
}

/// One value stands for a list of one.
std::vector<const toml::node*> items_of(const toml::node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *node->as_array()) items.push_back(&item);
  return items;
}

const toml::table& table_of(const toml::node& node, std::string_view key) {
  if (!node.is_table()) refuse(node.source(), std::string(key) + " must be a table");
  return *node.as_table();
}

void check_keys(const toml::table& table, const Words& known) {
  for (const auto& [key, node] : table) {
    if (!has(known, key.str()))
      refuse(key.source(),
             "unknown key " + std::string(key.str()) + "; expected " + join(known, ", "));
  }
}

/// Long sentences are wrapped in the files.
void read_sentence(const toml::table& table, std::string_view key, std::string& sentence) {
  if (const toml::node* node = table.get(key))
    sentence = join(split(text_of(*node, key), " \t\r\n"), " ");
}

void read_flag(const toml::table& table, std::string_view key, bool& flag) {
  if (const toml::node* node = table.get(key)) flag = value_of<bool>(*node, key, "true or false");
}

/// toml++ limits the nesting of values, but recurses without limit through a key such as a.b.c.
void check_key_depth(std::string_view text, const std::string& path) {
  constexpr int kMostDots = 1000;
  for (int number = 0; const std::string& line : split(text, "\n", true)) {
    ++number;
    if (std::ranges::count(line, '.') > kMostDots)
      throw InputError(path + ':' + std::to_string(number) + ": more than 1000 dots in one line");
  }
}

class CatalogueReader {
 public:
  void read(const SignatureFile& file) {
    const std::string id(file.id);
    const std::string path = file.path.empty() ? id + ".toml" : std::string(file.path);
    if (id.empty() || id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != id.npos)
      throw InputError(path + ": the name is the cause's ID, so it takes only a-z, 0-9 and -");
    check_key_depth(file.toml, path);
    try {
      const toml::table table = toml::parse(file.toml, path);
      if (id == kSharedFile) return read_names(table);
      read_cause(table, catalogue_.causes[id]);
    } catch (const toml::parse_error& error) {
      refuse(error.source(), std::string(error.description()));
    }
  }

  void add_named_patterns() {
    for (const std::string_view name : kNamedPatternNames) intern(named_.at(std::string(name)));
    Words info{"info_version"};
    for (const Names* names : all_names()) append(info, names->info_patterns);
    for (const std::string& name : info) catalogue_.info_patterns[name] = intern(named_.at(name));
  }

  Catalogue finish() { return std::move(catalogue_); }

 private:
  /// In the order of the file, since a name may use those above it.
  void read_names(const toml::table& table) {
    std::map<toml::source_position, std::pair<std::string, const toml::node*>> in_order;
    for (const auto& [key, node] : table)
      in_order[node.source().begin] = {std::string(key.str()), &node};
    for (const auto& [position, entry] : in_order) {
      const auto& [name, node] = entry;
      if (!named_.emplace(name, expression_of(*node, name)).second)
        refuse(node->source(), name + " is already defined");
    }
  }

  void read_cause(const toml::table& table, KnownCause& cause) {
    check_keys(table, {"summary", "fix", "gpu_related", "noise", "vendors", "signature"});
    read_sentence(table, "summary", cause.summary);
    read_sentence(table, "fix", cause.fix);
    read_flag(table, "gpu_related", cause.gpu_related);
    read_flag(table, "noise", cause.noise);
    for (const toml::node* vendor : items_of(table.get("vendors")))
      cause.vendors.push_back(choice_of<Vendor>(*vendor, "vendors"));
    for (const toml::node* signature : items_of(table.get("signature")))
      cause.signatures.push_back(read_signature(table_of(*signature, "signature")));
    if (cause.summary.empty() || cause.fix.empty() || cause.signatures.empty())
      refuse(table.source(), "a new cause needs a summary, a fix and a [[signature]]");
  }

  Signature read_signature(const toml::table& table) {
    check_keys(table, {"pattern", "confidence", "with", "without", "shows", "weight", "summary",
                       "fix", "source"});
    if (!table.contains("pattern") || !table.contains("confidence"))
      refuse(table.source(), "a signature needs a pattern and a confidence");
    Signature signature{
        .pattern = pattern_of(*table.get("pattern"), "pattern"),
        .confidence = choice_of<Confidence>(*table.get("confidence"), "confidence")};
    for (const toml::node* item : items_of(table.get("with")))
      signature.with.push_back(pattern_of(*item, "with"));
    for (const toml::node* item : items_of(table.get("without")))
      signature.without.push_back(pattern_of(*item, "without"));
    if (const toml::node* shows = table.get("shows"))
      signature.shows = choice_of<Shows>(*shows, "shows");
    if (const toml::node* node = table.get("weight")) {
      const auto weight = node->value_exact<std::int64_t>().value_or(-1);
      if (weight < 0 || weight > kHeaviest) refuse(node->source(), "weight must be from 0 to 100");
      signature.weight = static_cast<int>(weight);
    }
    read_sentence(table, "summary", signature.summary);
    read_sentence(table, "fix", signature.fix);
    return signature;
  }

  /// With each ${name} replaced. A multi-line string holds one alternative on each line.
  [[nodiscard]] std::string expression_of(const toml::node& node, std::string_view key) const {
    std::string text = join(split(text_of(node, key), "\r\n"), "|");
    for (std::size_t at = text.find("${"); at != std::string::npos; at = text.find("${", at)) {
      const std::size_t end = std::min(text.find('}', at), text.size());
      const std::string name = text.substr(at + 2, end - at - 2);
      const auto known = named_.find(name);
      if (known == named_.end()) refuse(node.source(), "no pattern is named " + name);
      if (text == "${" + name + '}') return known->second;
      text.replace(at, end - at + 1, "(?:" + known->second + ')');
      if (text.size() > kLongestExpression) break;
    }
    if (text.size() > kLongestExpression)
      refuse(node.source(), std::string(key) + " is longer than " +
                                std::to_string(kLongestExpression) + " characters");
    return text;
  }

  PatternIndex pattern_of(const toml::node& node, std::string_view key) {
    const std::string expression = expression_of(node, key);
    try {
      return intern(expression);
    } catch (const InputError& error) {
      refuse(node.source(), "bad " + std::string(key) + ": " + error.what());
    }
  }

  PatternIndex intern(const std::string& expression) {
    const auto [entry, is_new] = indices_.try_emplace(expression, catalogue_.patterns.size());
    if (is_new) catalogue_.patterns.emplace_back(expression);
    return entry->second;
  }

  Catalogue catalogue_;
  std::map<std::string, std::string> named_;
  std::map<std::string, PatternIndex> indices_;
};

}  // namespace

Catalogue load_catalogue(const std::vector<SignatureFile>& site_files) {
  std::vector<SignatureFile> files(built_in_signatures().begin(), built_in_signatures().end());
  append(files, site_files);
  CatalogueReader reader;
  for (const SignatureFile& file : files) {
    if (file.id == kSharedFile) reader.read(file);
  }
  reader.add_named_patterns();
  for (const SignatureFile& file : files) {
    if (file.id != kSharedFile) reader.read(file);
  }
  return reader.finish();
}

}  // namespace gmd::inline triage
