#pragma once

#include <memory>

#include "model/text.h"

namespace re2 {
class RE2;
}

namespace gmd::inline triage {

/// A regular expression, and plain text by which a line can be passed over without running it.
class Pattern {
 public:
  static constexpr std::size_t kShortestLiteral = 8;

  /// Throws InputError, saying what is wrong with the expression.
  explicit Pattern(const std::string& expression);

  /// In lower case. Every match holds one of them.
  [[nodiscard]] const Words& literals() const { return literals_; }

  /// Other literals that serve as well, and where possible are not in `text`.
  [[nodiscard]] Words literals_avoiding(std::string_view text) const;

  /// Where a line was cut, its outermost character is only context, so "14\b" fails on "14|1".
  [[nodiscard]] bool matches(std::string_view line, bool start_cut = false,
                             bool end_cut = false) const;

  /// Where the first match starts, or 0.
  [[nodiscard]] std::size_t position_in(std::string_view line) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
  Words literals_;
};

}  // namespace gmd::inline triage
