// Finds any of several hundred literals in text, looking at only every fourth position.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "triage/pattern.h"

namespace gmd::inline triage {

/// Any 8 characters of a literal hold a group of 5 that starts at a multiple of 4 in the text. So
/// the four groups of one such stretch go into a table. Letter case is ignored.
class LiteralFilter {
 public:
  static constexpr std::size_t kStride = 4;

  /// How much `scan` reads from a position, and so the padding that the text needs.
  static constexpr std::size_t kWord = sizeof(std::uint64_t);

  void add(std::size_t owner, const Words& literals);
  void remove(std::size_t owner);

  /// Calls `found(position, owner)` for each literal that lies over from, from + kStride and so on
  /// below `to`. Returns the position to go on from.
  std::size_t scan(std::string_view text, std::size_t from, std::size_t to, auto&& found) const {
    const std::uint64_t* const marks = marks_.data();
    for (; from < to; from += kStride) {
      const std::size_t slot = slot_at(text.data() + from);
      if ((marks[slot / 64] >> slot % 64 & 1U) == 0) [[likely]]
        continue;
      for (const Entry& entry : buckets_[slot / 64]) {
        if (entry.slot == slot && entry.lies_at(text, from)) found(from, entry.owner);
      }
    }
    return from;
  }

 private:
  static constexpr std::size_t kGroup = Pattern::kShortestLiteral - kStride + 1;
  static constexpr unsigned kSlotBits = 18;

  struct Entry {
    std::size_t slot;
    std::size_t offset;  ///< of the group within the literal
    std::size_t owner;
    std::string literal;

    [[nodiscard]] bool lies_at(std::string_view text, std::size_t position) const {
      if (position < offset || position - offset + literal.size() > text.size()) return false;
      const char* const start = text.data() + position - offset;
      const std::size_t last = literal.size() - kWord;
      // Literals that share a group mostly differ at their ends.
      if (folded_word(start + last) != folded_word(literal.data() + last)) return false;
      for (std::size_t at = 0; at < last; at += kWord) {
        if (folded_word(start + at) != folded_word(literal.data() + at)) return false;
      }
      return true;
    }
  };

  static std::uint64_t folded_word(const char* text) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, kWord);
    return word | 0x2020202020202020U;
  }

  static std::size_t slot_at(const char* text) {
    constexpr unsigned kSpare = 8 * (kWord - kGroup);
    const std::uint64_t group = std::endian::native == std::endian::little
                                    ? folded_word(text) << kSpare
                                    : folded_word(text) >> kSpare;
    return (group * 0x9e3779b97f4a7c15U) >> (64 - kSlotBits);
  }

  /// A bit for each slot that is in use, and the entries behind each 64 bits.
  std::vector<std::uint64_t> marks_ = std::vector<std::uint64_t>((1U << kSlotBits) / 64);
  std::vector<std::vector<Entry>> buckets_{marks_.size()};
};

}  // namespace gmd::inline triage
