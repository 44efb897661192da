#include "privacy/secrets.h"

#include <unistd.h>

#include <cctype>

#include "privacy/secret_names.h"
#include "rules/launch_settings.h"
#include "rules/names.h"

namespace gmd::inline privacy {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kBlanks = " \t";

/// Shorter values are flags and counts, and hiding them would garble the text around them.
constexpr std::size_t kShortestSecret = 6;

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

std::size_t until(std::string_view text, std::string_view ends, std::size_t from = 0) {
  return std::min(text.find_first_of(ends, from), text.size());
}

std::size_t past(std::string_view text, std::string_view letters, std::size_t from = 0) {
  return std::min(text.find_first_not_of(letters, from), text.size());
}

/// Up to the next blank outside quotes, as a shell reads a word. An open quote takes the line.
std::size_t size_of_word(std::string_view text) {
  char quote = 0;
  std::size_t size = 0;
  for (; size < text.size() && text[size] != '\n' && text[size] != '\r'; ++size) {
    const char letter = text[size];
    if (quote == 0 && (letter == ' ' || letter == '\t')) break;
    if (letter == '\\' && quote != '\'') {
      ++size;
    } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote != 0 ? '\0' : letter;
    }
  }
  return std::min(size, text.size());
}

/// One pass over a text, from name to name.
class Scan {
 public:
  /// With `variables`, the value of any unknown variable is hidden too.
  Scan(std::string_view text, const Environment* variables, bool whole_lines)
      : text_(text), variables_(variables), whole_lines_(whole_lines) {}

  std::string run() {
    while (at_ < text_.size()) {
      const std::size_t start = at_;
      while (at_ < text_.size() && is_name_letter(text_[at_])) ++at_;
      if (at_ == start) {
        ++at_;
        continue;
      }
      const std::string_view name = text_.substr(start, at_ - start);
      read_after(name, start);
      previous_ = name;
    }
    return result_.append(text_.substr(copied_));
  }

 private:
  void hide(std::size_t start, std::size_t size) {
    if (size == 0 || is_at(start, kHidden)) return;
    result_.append(text_.substr(copied_, start - copied_)).append(kHidden);
    copied_ = at_ = start + size;
  }

  void hide_word(std::size_t start) { hide(start, size_of_word(text_.substr(start))); }
  void hide_line(std::size_t start) { hide(start, until(text_, "\r\n", start) - start); }
  [[nodiscard]] bool is_at(std::size_t place, std::string_view part) const {
    return text_.substr(place).starts_with(part);
  }

  void read_after(std::string_view name, std::size_t start) {
    if (has_shape_of_token(name)) return hide(start, until(text_, " \t\r\n\"',;/:", start) - start);
    if (start > 0 && text_[start - 1] == '<' && is_at(at_, ">") && is_secret_name(name))
      return hide(at_ + 1, until(text_, "<\r\n", at_) - at_ - 1);
    if (is_at(at_, "://")) return hide_user_of_url(at_ + 3);
    const std::size_t next = past(text_, kBlanks, past(text_, "\\\"']", at_));
    const bool is_label = is_at(next, "=") || (is_at(next, ":") && !is_at(next, "::"));
    // The last part of a path is no label, although a list of paths has a colon after it.
    if (is_label && (start == 0 || text_[start - 1] != '/')) return read_value(name, start, next);
    if (is_label || next == text_.size() || (text_[next - 1] != ' ' && text_[next - 1] != '\t'))
      return;
    if (name == "agent" && previous_ == "on") return hide_arguments(next);
    if (name == "sshpass" && is_at(next, "-p")) return hide_word(past(text_, kBlanks, next + 2));
    // "--token VALUE", "-genv NAME VALUE" and "Bearer VALUE"
    const bool takes_value =
        name.starts_with('-') || previous_ == "setenv" ||
        has(std::array<std::string_view, 5>{"genv", "env", "mca", "gmca", "prtemca"},
            trim(previous_, "-"));
    // "AWS_SECRET_ACCESS_KEY VALUE", but not "HF_TOKEN is not set"
    const bool is_column = contains(name, "_") && until(text_.substr(next, 64), "0123456789") <
                                                      size_of_word(text_.substr(next, 64));
    if (((takes_value || is_column) && is_secret_name(name) && !is_at(next, "--")) ||
        (name.size() == 6 && lower(name) == "bearer"))
      hide_word(next);
  }

  void hide_arguments(std::size_t command) {
    hide_line(past(text_, kBlanks, until(text_, " \t\r\n=", command)));
  }

  /// A password can hold any character, so it reaches to the last @ of the word.
  void hide_user_of_url(std::size_t start) {
    const std::string_view rest = text_.substr(start, 1024);
    const std::string_view url = rest.substr(0, until(rest, " \t\r\n"));
    const std::size_t end = url.rfind('@');
    if (end != kNowhere && url.find_first_of(":@") < url.find('/')) hide(start, end);
  }

  void read_value(std::string_view name, std::size_t start, std::size_t sign) {
    const bool assigns = sign == at_ && text_[sign] == '=';
    const std::size_t end_of_sign = sign + (is_at(sign, "=> ") || is_at(sign, ":=") ? 2 : 1);
    const std::size_t value =
        assigns && end_of_sign == sign + 1 ? end_of_sign : past(text_, kBlanks, end_of_sign);
    if (names_a_remote_shell(name)) return hide_arguments(value);
    // "key=0" is an argument of MPI_Comm_split, and "unexpected token:" is a shell's complaint.
    const bool is_small_number = to_number(trim(text_.substr(value, 2), ",) \r\n")) &&
                                 value + 1 < text_.size() && !is_name_letter(text_[value + 1]);
    const bool is_certain = (text_[sign] == '=' && !is_small_number) || is_at(value, "[\"");
    const bool is_secret = previous_ != "unexpected" &&
                           (is_certain ? is_secret_name(name) : is_unmistakably_secret(name));
    const std::string lowered = is_secret ? lower(name) : "";
    if (lowered.ends_with("authorization") || lowered.ends_with("cookie")) {
      const std::size_t second = past(text_, kBlanks, until(text_, " \t\r\n", value));
      const bool one_word =
          has(Words{"basic", "bearer", "token"}, lower(trim(text_.substr(value, second - value))));
      return one_word ? hide_word(second) : hide_line(value);
    }
    const std::string* exact = variables_ != nullptr && assigns ? variables_->find(name) : nullptr;
    const bool is_variable = variables_ != nullptr && assigns && !is_known_setting(name) &&
                             (exact != nullptr || looks_like_variable(name, start));
    if (!is_secret && !is_variable) return;
    const std::string_view rest = text_.substr(value);
    std::size_t size = size_of_word(rest);
    if (rest.starts_with('[')) size = std::max(size, until(rest, "]\r\n"));
    if (whole_lines_ && opens_line(start)) size = until(rest, "\r\n");
    if (exact != nullptr && !exact->empty() && rest.starts_with(*exact))
      size = is_at(value + exact->size(), ",") ? exact->size() : std::max(size, exact->size());
    // A lone digit is a switch.
    const std::string_view bare = trim(rest.substr(0, size), ",.;)");
    if (is_secret || bare.size() > 1 || !to_number(bare)) hide(value, size);
  }

  [[nodiscard]] bool opens_line(std::size_t start) const {
    return start == 0 || text_[start - 1] == '\n';
  }

  /// "errno=14" in the middle of a message is none.
  [[nodiscard]] bool looks_like_variable(std::string_view name, std::size_t start) const {
    return !name.starts_with('-') &&
           (upper(name.substr(0, 2)) == name.substr(0, 2) || (whole_lines_ && opens_line(start)) ||
            has(std::array<std::string_view, 3>{"export", "env", "-x"}, previous_));
  }

  std::string_view text_;
  const Environment* variables_;
  bool whole_lines_;
  std::string result_;
  std::size_t at_ = 0;
  std::size_t copied_ = 0;
  std::string_view previous_;
};

void keep_long_ones_longest_first(Words& values) {
  std::erase_if(values, [](const std::string& value) { return value.size() < kShortestSecret; });
  std::sort(values.begin(), values.end(),
            [](auto& left, auto& right) { return left.size() > right.size(); });
}

}  // namespace

std::string without_arguments(std::string_view command) {
  const Words words = split(command, " \t\r\n");
  if (words.empty()) return "";
  if (contains(words.front(), "=") || words.front().starts_with('-')) return std::string(kHidden);
  return words.size() == 1 ? words.front() : words.front() + ' ' + std::string(kHidden);
}

std::string hide_evident_secrets(const std::string& text) {
  return Scan(text, nullptr, false).run();
}

Secrets::Secrets(const Environment& environment, const Words& launch_line)
    : variables_(environment) {
  const auto learn = [&](std::string_view name, const std::string& value) {
    // A file's name is not the secret that it holds.
    const bool is_path = value.starts_with('/') && access(value.c_str(), F_OK) == 0;
    if (is_secret_name(name) && !is_path) credentials_.push_back(value);
    if (!names_a_remote_shell(name)) return;
    // A launcher may print the command, in part or with other blanks.
    const Words words = split(value, " \t");
    for (std::size_t i = 1; i < words.size(); ++i) values_.emplace_back(trim(words[i], "'\""));
  };
  for (const auto& [name, value] : environment) learn(name, value);
  for (const Setting& setting : launch_line_settings(launch_line)) {
    learn(setting.name, setting.value);
    if (is_known_setting(setting.name) || parameter_name(setting.name)) continue;
    variables_.set(setting.name, setting.value);
    values_.push_back(setting.value);
  }
  for (std::size_t i = 0; i < launch_line.size(); ++i) {
    const std::string& word = launch_line[i];
    const std::size_t equals = word.find('=');
    if (equals != kNowhere) learn(word.substr(0, equals), word.substr(equals + 1));
    if (equals == kNowhere && word.starts_with('-') && i + 1 < launch_line.size() &&
        !launch_line[i + 1].starts_with("--"))
      learn(word, launch_line[i + 1]);
  }
  append(values_, credentials_);
  keep_long_ones_longest_first(values_);
  keep_long_ones_longest_first(credentials_);
}

std::string Secrets::hide_values(std::string text, const Words& values) {
  const auto joins = [&](std::size_t at) {
    return at < text.size() && (is_name_letter(text[at]) || text[at] == '/');
  };
  for (const std::string& value : values) {
    const bool is_word = value.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1) == kNowhere;
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = text.find(value, done)) != kNowhere; done = at + value.size()) {
      const bool is_part = is_word && (joins(at - 1) || joins(at + value.size()));
      result.append(text, done, at - done).append(is_part ? value : kHidden);
    }
    if (done > 0) text = result.append(text, done);
  }
  return text;
}

std::string Secrets::hide_in_output(const std::string& text) const {
  return hide_values(Scan(text, &variables_, true).run(), values_);
}

std::string Secrets::hide_in_log_line(const std::string& line) const {
  return hide_values(Scan(line, &variables_, false).run(), values_);
}

Words Secrets::hide_in_launch_line(Words words) const {
  const Words given = words;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string before = i > 0 && !contains(given[i - 1], "=") ? given[i - 1] : "";
    // "--token VALUE", "--mca NAME VALUE", "-genv NAME VALUE" and "sshpass -p VALUE"
    const std::string option = i > 1 && given[i - 2].starts_with('-') ? given[i - 2] : "";
    const bool sets_variable =
        option.ends_with("env") && !before.empty() && !is_known_setting(before);
    const bool is_value =
        !given[i].starts_with("--") && (before.starts_with('-') || option.ends_with("mca"));
    if (is_value && names_a_remote_shell(before)) {
      words[i] = without_arguments(given[i]);
    } else if ((is_value && is_secret_name(before)) || (sets_variable && given[i].size() > 1) ||
               (i > 1 && file_name(given[i - 2]) == "sshpass" && before == "-p")) {
      words[i] = kHidden;
    } else if (i > 0 && file_name(before) == "sshpass" && given[i].size() > 2 &&
               given[i].starts_with("-p")) {
      words[i] = "-p" + std::string(kHidden);
    } else {
      words[i] = hide_in_output(given[i]);
    }
  }
  return words;
}

Words Secrets::credentials_in(std::string_view text) const {
  Words found = credentials_;
  std::erase_if(found, [&](const std::string& value) {
    return hide_values(std::string(text), {value}) == text;
  });
  return found;
}

}  // namespace gmd::inline privacy
