// Lines for a terminal. Text from files and jobs is cleaned here, so it cannot move the cursor.
#pragma once

#include "model/report.h"

namespace gmd::inline report {

struct TerminalStyle {
  bool colour = false;
  bool unicode = false;
  bool verbose = false;
  std::size_t width = 80;
};

GMD_ENUM(Tone, plain, strong, faint, good, doubtful, bad)

/// Control characters and broken UTF-8 become '?', and colour codes go. Every format relies on it.
std::string printable(std::string_view text);

class Terminal {
 public:
  explicit Terminal(TerminalStyle how) : style(how) {}

  /// Adds text to the current line, unbroken.
  Terminal& put(std::string_view text, Tone tone = Tone::plain);

  /// Adds words, going on in new lines at `indent`. A word that is too long, such as a path, stays
  /// whole.
  Terminal& flow(std::string_view text, std::size_t indent, Tone tone = Tone::plain);

  /// Fills the line up to a column, with one space at least.
  Terminal& pad(std::size_t column);
  Terminal& mark(Answer answer);
  Terminal& end_line();

  /// Ends the paragraph with one empty line.
  Terminal& gap();

  [[nodiscard]] std::string text() const;

  const TerminalStyle style;

 private:
  std::string text_;
  std::size_t column_ = 0;
};

}  // namespace gmd::inline report
