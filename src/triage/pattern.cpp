#include "triage/pattern.h"

#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include <array>
#include <tuple>

#include "model/errors.h"

namespace gmd::inline triage {
namespace {

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

bool could_match_with_only(const re2::FilteredRE2& compiled, const std::vector<int>& atoms) {
  std::vector<int> possible;
  compiled.AllPotentials(atoms, &possible);
  return !possible.empty();
}

RE2::Options options() {
  RE2::Options chosen(RE2::Latin1);
  chosen.set_log_errors(false);
  return chosen;
}

/// RE2 would turn "mca_btl_sm|mca_pml_ob1" into "mca_(btl_sm|pml_ob1)", which has no long literal
/// left. An empty group in front of each alternative prevents that, and changes no literal.
std::string with_alternatives_apart(std::string_view expression) {
  std::string apart;
  bool escaped = false;
  bool quoted = false;
  for (const char letter : expression) {
    apart += letter;
    if (escaped && (letter == 'Q' || letter == 'E')) quoted = letter == 'Q';
    if (letter == '|' && !escaped && !quoted) apart += "()";
    escaped = letter == '\\' && (!escaped || quoted);
  }
  return apart;
}

}  // namespace

Pattern::Pattern(const std::string& expression)
    : compiled_(std::make_shared<RE2>(expression, options())) {
  if (!compiled_->ok()) throw InputError(compiled_->error());
  if (std::any_of(expression.begin(), expression.end(), [](char byte) { return byte & 0x80; }))
    throw InputError("it is not ASCII, and other characters are taken out of a log");
  literals_ = literals_avoiding("");
}

/// RE2 names every literal of the expression. Each is left out that the others make needless:
/// first those to avoid, then the shortest, which are the commonest in a log.
Words Pattern::literals_avoiding(std::string_view text) const {
  re2::FilteredRE2 analysed(static_cast<int>(kShortestLiteral));
  int id = 0;
  if (analysed.Add(with_alternatives_apart(compiled_->pattern()), options(), &id) != RE2::NoError)
    throw InputError("it is too large");
  Words atoms;
  analysed.Compile(&atoms);
  if (could_match_with_only(analysed, {}))
    throw InputError("each of its alternatives needs " + std::to_string(kShortestLiteral) +
                     " plain characters in a row");
  const std::string avoided = lower(text);
  std::vector<std::tuple<bool, std::size_t, std::size_t>> worst_first;
  for (std::size_t i = 0; i < atoms.size(); ++i)
    worst_first.emplace_back(!contains(avoided, atoms[i]), atoms[i].size(), i);
  std::sort(worst_first.begin(), worst_first.end());
  Words needed;
  std::vector<int> left_out;
  for (const auto& [rare, size, index] : worst_first) {
    left_out.push_back(static_cast<int>(index));
    if (!could_match_with_only(analysed, left_out)) continue;
    left_out.pop_back();
    needed.push_back(atoms[index]);
  }
  return needed;
}

bool Pattern::matches(std::string_view line, bool start_cut, bool end_cut) const {
  return compiled_->Match(piece(line), start_cut ? 1 : 0, line.size() - (end_cut ? 1 : 0),
                          RE2::UNANCHORED, nullptr, 0);
}

std::size_t Pattern::position_in(std::string_view line) const {
  re2::StringPiece match;
  return compiled_->Match(piece(line), 0, line.size(), RE2::UNANCHORED, &match, 1)
             ? static_cast<std::size_t>(match.data() - line.data())
             : 0;
}

}  // namespace gmd::inline triage
