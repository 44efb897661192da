// Streams logs past the catalogue's patterns, in memory that does not grow with them.
#pragma once

#include <functional>

#include "triage/catalogue.h"
#include "triage/literal_filter.h"
#include "triage/plain_text.h"

namespace gmd::inline triage {

/// All that is kept of the logs.
struct LogMatches {
  std::vector<LogLine> lines;  ///< for each pattern; the count is 0 if nothing matched
  std::string info_output;     ///< the stretches that look like ompi_info and its kin
  bool any_text = false;

  [[nodiscard]] const LogLine& line_of(NamedPattern named) const { return lines[index_of(named)]; }
  [[nodiscard]] bool saw(NamedPattern named) const { return line_of(named).count > 0; }
};

/// Takes secrets out of a line before it is kept.
using Scrub = std::function<std::string(std::string)>;

class Scanner {
 public:
  /// In a longer line, a pattern is tried on this much to either side of its literal.
  static constexpr std::size_t kReach = 8192;

  Scanner(const Catalogue& catalogue, Scrub scrub);

  void start_file(const std::string& name);

  /// Where the pieces begin and end makes no difference.
  void feed(std::string_view piece);
  void end_file();

  [[nodiscard]] const LogMatches& matched() const { return matched_; }

 private:
  /// Positions in `text_`.
  struct Span {
    std::size_t start = 0;
    std::size_t end = 0;
  };

  /// How the search for one pattern stands.
  struct Search {
    std::size_t tried_until = 0;  ///< a position in `text_`
    std::uint64_t enough = 1;     ///< matches; more are counted only if its lines can be shown
    std::uint64_t misses = 0;
    std::string missed_lines;  ///< a few that had a literal and did not match
  };

  void scan(std::size_t to);
  void update_filter();
  void try_pattern(std::size_t position, PatternIndex pattern);
  [[nodiscard]] Span line_around(std::size_t position) const;
  [[nodiscard]] std::string_view view(Span span) const;
  [[nodiscard]] std::string quote(std::string_view line, const Pattern& pattern) const;
  void keep_info_output(std::size_t start, std::size_t position);
  void forget(std::size_t bytes);

  const Catalogue& catalogue_;
  Scrub scrub_;
  LiteralFilter filter_;
  LogMatches matched_;
  std::vector<Search> searches_;
  std::vector<PatternIndex> outdated_;  ///< their literals in the filter now only cost time

  std::string file_;
  PlainText plain_;
  std::string text_;
  std::uint64_t first_line_ = 1;  ///< the number of the line that `text_` starts in
  std::size_t scanned_ = 0;       ///< this and the next are positions in `text_`
  std::size_t info_kept_ = 0;
};

}  // namespace gmd::inline triage
