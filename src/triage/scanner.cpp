#include "triage/scanner.h"

#include <bit>
#include <utility>

namespace gmd::inline triage {
namespace {

constexpr std::size_t kMostInfoOutput = 4 * kMiB;
constexpr std::size_t kLongestQuote = 240;
constexpr std::uint64_t kMissesToReact = 256;

}  // namespace

Scanner::Scanner(const Catalogue& catalogue, Scrub scrub)
    : catalogue_(catalogue), scrub_(std::move(scrub)), searches_(catalogue.patterns.size()) {
  matched_.lines.resize(catalogue.patterns.size());
  for (PatternIndex pattern = 0; pattern < catalogue.patterns.size(); ++pattern) {
    filter_.add(pattern, catalogue.patterns[pattern].literals());
    if (catalogue_.is_info_output(pattern) || pattern == index_of(NamedPattern::device_fault))
      searches_[pattern].enough = kMostRepeats;
  }
  for (const auto& [id, cause] : catalogue.causes) {
    for (const Signature& signature : cause.signatures) {
      searches_[signature.pattern].enough = kMostRepeats;
      for (const PatternIndex pattern : signature.with) searches_[pattern].enough = kMostRepeats;
    }
  }
}

void Scanner::start_file(const std::string& name) {
  file_ = name;
  plain_ = {};
  first_line_ = 1;
}

void Scanner::feed(std::string_view piece) {
  plain_.append(piece, text_);
  matched_.any_text = matched_.any_text || !trim(text_).empty();
  if (text_.size() < 3 * kReach) return;
  scan(text_.size() - kReach);
  update_filter();
  forget(scanned_ - kReach);
}

void Scanner::end_file() {
  const std::size_t end = text_.size();
  text_.append(LiteralFilter::kWord, '\n');
  scan(end);
  forget(text_.size());
}

void Scanner::scan(std::size_t to) {
  scanned_ = filter_.scan(text_, scanned_, to, [this](std::size_t position, PatternIndex pattern) {
    try_pattern(position, pattern);
  });
}

/// A log may repeat one line without end. A pattern that has matched enough is dropped, and one
/// that keeps missing is found by other literals.
void Scanner::update_filter() {
  if (outdated_.empty()) return;
  for (const PatternIndex pattern : std::exchange(outdated_, {})) {
    const Search& search = searches_[pattern];
    filter_.remove(pattern);
    if (matched_.lines[pattern].count < search.enough)
      filter_.add(pattern, catalogue_.patterns[pattern].literals_avoiding(search.missed_lines));
  }
  // In the line that the scan stopped in, a new literal may lie behind it.
  scanned_ -= kReach;
}

void Scanner::forget(std::size_t bytes) {
  first_line_ += count_newlines(view({0, bytes}));
  text_.erase(0, bytes);
  const auto shift = [&](std::size_t& position) { position -= std::min(position, bytes); };
  shift(scanned_);
  shift(info_kept_);
  for (Search& search : searches_) shift(search.tried_until);
}

std::string_view Scanner::view(Span span) const {
  return {text_.data() + span.start, span.end - span.start};
}

/// A carriage return ends a line too, as progress bars use it, but is not counted as one.
Scanner::Span Scanner::line_around(std::size_t position) const {
  Span line{position - std::min(position, kReach), std::min(position + kReach, text_.size())};
  for (const char line_end : {'\n', '\r'}) {
    if (const void* found = memrchr(&text_[line.start], line_end, position - line.start))
      line.start = static_cast<std::size_t>(static_cast<const char*>(found) - text_.data()) + 1;
    line.end = position + std::min(view({position, line.end}).find(line_end), line.end - position);
  }
  return line;
}

void Scanner::try_pattern(std::size_t position, PatternIndex pattern) {
  Search& search = searches_[pattern];
  LogLine& seen = matched_.lines[pattern];
  if (position < search.tried_until || seen.count == search.enough) return;
  const Span line = line_around(position);
  const bool end_cut = line.end == position + kReach;
  if (!catalogue_.patterns[pattern].matches(view(line), line.start + kReach == position, end_cut)) {
    search.tried_until = end_cut ? position + kReach / 2 : line.end;
    ++search.misses;
    if (search.misses >= kMissesToReact && std::has_single_bit(search.misses)) {
      search.missed_lines += view(line);
      outdated_.push_back(pattern);
    }
    return;
  }
  search.tried_until = line.end;
  if (seen.count == 0) {
    seen = {file_, first_line_ + count_newlines(view({0, position})),
            quote(view(line), catalogue_.patterns[pattern])};
  }
  if (++seen.count == search.enough) outdated_.push_back(pattern);
  if (catalogue_.is_info_output(pattern)) keep_info_output(line.start, position);
}

/// Secrets go first: a cut could part one from the name that gives it away.
std::string Scanner::quote(std::string_view line, const Pattern& pattern) const {
  std::string text = replace_all(scrub_(std::string(trim(line))), "\t", " ");
  if (text.size() <= kLongestQuote) return text;
  const std::size_t match = pattern.position_in(text);
  const std::size_t start =
      std::min(match - std::min(match, kLongestQuote / 4), text.size() - kLongestQuote);
  std::string part = text.substr(start, kLongestQuote);
  if (start > 0) part.replace(0, 3, "...");
  if (start + kLongestQuote < text.size()) part.replace(kLongestQuote - 3, 3, "...");
  return part;
}

/// With the lines that follow, because ompi_info wraps its values to the terminal.
void Scanner::keep_info_output(std::size_t start, std::size_t position) {
  std::string& kept = matched_.info_output;
  const std::size_t end = std::min(position + kReach, text_.size());
  if (kept.size() >= kMostInfoOutput || end <= info_kept_) return;
  if (start > info_kept_) {
    // Half a line could read as another value.
    kept.erase(kept.find_last_of("\r\n") + 1);
  }
  kept += view({std::max(start, info_kept_), end});
  info_kept_ = end;
}

}  // namespace gmd::inline triage
