#include "privacy/secret_names.h"

#include <array>
#include <cctype>

#include "model/text.h"

namespace gmd::inline privacy {
namespace {

using Parts = std::initializer_list<std::string_view>;

bool ends_with_any(std::string_view text, Parts ends) {
  return std::ranges::any_of(ends, [&](auto end) { return text.ends_with(end); });
}

/// In lower case, parted at punctuation, digits and the humps of camel case.
Words words_of(std::string_view name) {
  std::string spaced;
  for (unsigned char before = 0; const char byte : name) {
    const auto letter = static_cast<unsigned char>(byte);
    if (std::isupper(letter) != 0 && std::islower(before) != 0) spaced += ' ';
    spaced += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    before = letter;
  }
  return split(spaced, " ");
}

bool is_secret_word(std::string_view word) {
  const Parts anywhere{"secret", "passw", "passphrase",    "passcode",    "credential",
                       "cookie", "jwt",   "authorization", "precondition"};
  const Parts innocent{"monkey", "turkey", "hotkey", "bypass", "compass", "rkey",
                       "lkey",   "pkey",   "qkey",   "mkey",   "oldpwd"};
  return std::ranges::any_of(anywhere, [&](auto part) { return contains(word, part); }) ||
         word == "pw" || word == "private" ||
         (!has(innocent, word) && ends_with_any(word, {"token", "tokens", "key", "keys", "pass",
                                                       "pwd", "auth", "cred", "creds"}));
}

}  // namespace

bool is_secret_name(std::string_view name) {
  return name != "PWD" && std::ranges::any_of(words_of(name), is_secret_word);
}

bool is_unmistakably_secret(std::string_view name) {
  return is_secret_name(name) &&
         !has(Parts{"key", "keys", "pass", "auth", "private", "precondition", "tokens"},
              lower(name));
}

bool names_a_remote_shell(std::string_view name) {
  return ends_with_any(lower(name), {"sh_agent", "sh_args", "launch_agent", "fork_agent",
                                     "launcher-exec", "launcher_exec", "bootstrap-exec",
                                     "bootstrap_exec", "exec-args", "extra_args"});
}

bool has_shape_of_token(std::string_view word) {
  constexpr std::size_t kRandomPart = 16;
  if (word.size() < kRandomPart + 3) return false;
  if (starts_with_any(
          word, {"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "glcbt-",
                 "xoxa-", "xoxb-", "xoxp-", "AKIA", "ASIA", "AIza", "eyJ"}))
    return true;
  // These also start ordinary names, such as that of an environment hf_training_runs_2024.
  return starts_with_any(word, {"hf_", "sk-", "sk_live_", "npm_", "pypi-"}) &&
         std::ranges::any_of(split(word, "-_"),
                             [](auto& part) { return part.size() >= kRandomPart; });
}

}  // namespace gmd::inline privacy
