#include "report/terminal.h"

#include <bit>

namespace gmd::inline report {
namespace {

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U;
  }));
}

struct Character {
  char32_t code = 0;  ///< 0 for a byte that is not UTF-8
  std::size_t size = 1;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  char32_t code = lead & (0x7fU >> size);
  for (const char letter : text.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(letter);
    if ((byte & 0xc0U) != 0x80U) return {};
    code = code << 6U | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 3> kSmallest{0x80, 0x800, 0x10000};
  return code < kSmallest[size - 2] ? Character{} : Character{code, size};
}

/// Not a control character, one that reorders the text around it, or one that XML forbids.
bool is_harmless(char32_t code) {
  constexpr auto kHarmful = std::to_array<std::pair<char32_t, char32_t>>({{0, 0x1f},
                                                                          {0x7f, 0x9f},
                                                                          {0x2028, 0x202e},
                                                                          {0x2066, 0x2069},
                                                                          {0xd800, 0xdfff},
                                                                          {0xfffe, 0xffff},
                                                                          {0x110000, 0x1fffff}});
  return std::none_of(kHarmful.begin(), kHarmful.end(),
                      [&](auto range) { return range.first <= code && code <= range.second; });
}

}  // namespace

std::string printable(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const std::size_t end = text.starts_with("\x1b[") ? text.find_first_not_of("0123456789;", 2)
                                                      : std::string_view::npos;
    if (end != std::string_view::npos && text[end] == 'm') {
      text.remove_prefix(end + 1);
      continue;
    }
    const auto [code, size] = first_character(text);
    clean += is_harmless(code) ? text.substr(0, size) : code == '\t' ? " " : "?";
    text.remove_prefix(size);
  }
  return clean;
}

Terminal& Terminal::put(std::string_view text, Tone tone) {
  const char* code = pick(
      tone,
      {{Tone::strong, "1"}, {Tone::faint, "2"}, {Tone::good, "1;32"}, {Tone::doubtful, "1;33"}},
      "1;31");
  const std::string clean = printable(text);
  const bool coloured = style.colour && tone != Tone::plain && !clean.empty();
  text_ += coloured ? "\x1b[" + (code + ('m' + clean)) + "\x1b[0m" : clean;
  column_ += width_of(clean);
  return *this;
}

Terminal& Terminal::flow(std::string_view text, std::size_t indent, Tone tone) {
  for (const std::string& word : split(text, " \n")) {
    if (column_ > indent && column_ + 1 + width_of(word) > style.width) end_line();
    if (column_ < indent) put(std::string(indent - column_, ' '));
    if (column_ > indent && !text_.ends_with(' ')) put(" ");
    put(word, tone);
  }
  return *this;
}

Terminal& Terminal::pad(std::size_t column) {
  return put(std::string(column_ < column ? column - column_ : 1, ' '));
}

Terminal& Terminal::mark(Answer answer) {
  if (answer == Answer::unknown) return put("?", Tone::doubtful);
  if (answer == Answer::yes) return put(style.unicode ? "✓" : "+", Tone::good);
  return put(style.unicode ? "✗" : "x", Tone::bad);
}

Terminal& Terminal::end_line() {
  text_.erase(text_.find_last_not_of(' ') + 1);
  text_ += '\n';
  column_ = 0;
  return *this;
}

Terminal& Terminal::gap() {
  if (column_ > 0) end_line();
  return text_.empty() || text_.ends_with("\n\n") ? *this : end_line();
}

std::string Terminal::text() const {
  return text_.ends_with("\n\n") ? text_.substr(0, text_.size() - 1) : text_;
}

}  // namespace gmd::inline report
