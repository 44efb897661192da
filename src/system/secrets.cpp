#include "system/secrets.h"

#include <re2/re2.h>

#include <cctype>

#include "model/launch_settings.h"

namespace gmd::inline system {
namespace {

constexpr std::string_view kHidden = "<hidden>";

/// Shorter values are flags and counts, and hiding them would garble the text around them.
constexpr std::size_t kShortestSecret = 6;

bool sounds_secret(std::string_view name) {
  // GIT_AUTHOR_NAME is no credential.
  const std::string text = replace_all(lower(name), "author_", "");
  constexpr auto kParts =
      std::to_array<std::string_view>({"token", "secret", "pass", "key", "cred", "auth", "jwt",
                                       "cookie", "precondition", "private"});
  return std::any_of(kParts.begin(), kParts.end(), [&](auto part) { return contains(text, part); });
}

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Up to the next blank, or past the closing quote if the value opens with one.
std::size_t size_of_value(std::string_view rest) {
  rest = rest.substr(0, rest.find_first_of("\r\n"));
  const std::size_t close = starts_with_any(rest, {"'", "\""}) ? rest.find(rest[0], 1) : 0;
  return std::min(rest.find_first_of(" \t", close == std::string_view::npos ? 0 : close),
                  rest.size());
}

bool is_secret_option(const std::string& word) {
  return word.starts_with('-') && !contains(word, "=") && sounds_secret(word);
}

void hide_assignments(std::string& text, bool of_any_variable) {
  for (std::size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    std::size_t start = at;
    while (start > 0 && is_name_letter(text[start - 1])) --start;
    const std::string name = text.substr(start, at - start);
    const bool is_variable =
        of_any_variable && name.size() > 1 && upper(name.substr(0, 2)) == name.substr(0, 2);
    if (is_known_setting(name) || (!is_variable && !sounds_secret(name))) continue;
    const std::size_t size = size_of_value(std::string_view(text).substr(at + 1));
    if (size >= kShortestSecret || (size > 1 && sounds_secret(name)))
      text.replace(at + 1, size, kHidden);
  }
}

void hide_url_passwords(std::string& text) {
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
    const std::size_t end = text.find_first_of("@/ \t\r\n", at + 3);
    if (end != std::string::npos && text[end] == '@') text.replace(at + 3, end - at - 3, kHidden);
  }
}

/// Compiling the patterns takes longer than a whole report, which seldom has a sign of them.
bool has_sign_of_credential(std::string_view line) {
  static constexpr auto kSigns = std::to_array<std::string_view>(
      {"bearer", "authorization", "token", "secret", "passw", "credential", "key", "ghp_", "gho_",
       "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "sk-", "xox", "akia", "eyj"});
  // For each first letter, the second letters that follow it in some sign; blind to case.
  static constexpr auto kPairs = [] {
    std::array<std::uint32_t, 32> pairs{};
    for (const std::string_view sign : kSigns) pairs[sign[0] & 31] |= 1U << (sign[1] & 31);
    return pairs;
  }();
  for (std::size_t at = 0; at + 1 < line.size(); ++at) {
    if ((kPairs[line[at] & 31] >> (line[at + 1] & 31) & 1U) == 0) continue;
    const std::string word = lower(line.substr(at, 13));
    if (std::ranges::any_of(kSigns, [&](auto sign) { return word.starts_with(sign); })) return true;
  }
  return false;
}

/// Those that are not written as NAME=VALUE, such as "Authorization: Bearer ...".
std::string hide_labelled_credentials(std::string line) {
  if (!has_sign_of_credential(line)) return line;
  static const RE2 labelled(
      R"((?i)(\b(?:bearer|authorization: *basic) +|)"
      R"((?:token|secret|password|passwd|credentials?|(?:api|access|private)[_-]?key)"
      R"()["']?\s*[:=]\s*)("[^"]*"|'[^']*'|\S+))");
  static const RE2 self_evident(
      R"(\b(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|AKIA|eyJ)[\w.-]{16,})");
  RE2::GlobalReplace(&line, labelled, "\\1<hidden>");
  RE2::GlobalReplace(&line, self_evident, "<hidden>");
  return line;
}

void keep_long_ones_longest_first(Words& values) {
  std::erase_if(values, [](const std::string& value) { return value.size() < kShortestSecret; });
  std::sort(values.begin(), values.end(),
            [](auto& left, auto& right) { return left.size() > right.size(); });
}

std::string hide(std::string text, const Words& values, bool any_variable) {
  for (const std::string& value : values) text = replace_all(std::move(text), value, kHidden);
  hide_assignments(text, any_variable);
  hide_url_passwords(text);
  return hide_labelled_credentials(std::move(text));
}

}  // namespace

Secrets::Secrets(const Environment& environment, const Words& launch_line) {
  for (const auto& [name, value] : environment) {
    // A path is the name of a secret, not the secret.
    if (sounds_secret(name) && !value.starts_with('/')) credentials_.push_back(value);
  }
  for (const Setting& setting : launch_line_settings(launch_line)) {
    const bool harmless = is_known_setting(setting.name) ||
                          (setting.name.starts_with(kMcaPrefix) && !sounds_secret(setting.name));
    const bool is_credential = sounds_secret(setting.name) && !setting.value.starts_with('/');
    if (!harmless) (is_credential ? credentials_ : values_).push_back(setting.value);
  }
  for (std::size_t i = 0; i + 1 < launch_line.size(); ++i) {
    if (is_secret_option(launch_line[i]))
      (launch_line[i + 1].starts_with('/') ? values_ : credentials_).push_back(launch_line[i + 1]);
  }
  append(values_, credentials_);
  keep_long_ones_longest_first(values_);
  keep_long_ones_longest_first(credentials_);
}

std::string Secrets::scrub(std::string text) const { return hide(std::move(text), values_, true); }

std::string Secrets::scrub_credentials(std::string text) const {
  return hide(std::move(text), credentials_, false);
}

Words Secrets::scrub(Words words) const {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_value = i > 0 && is_secret_option(words[i - 1]) && !words[i].starts_with('-');
    words[i] = is_value ? std::string(kHidden) : scrub(std::move(words[i]));
  }
  return words;
}

}  // namespace gmd::inline system
