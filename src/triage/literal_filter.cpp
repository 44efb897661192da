#include "triage/literal_filter.h"

#include <array>

namespace gmd::inline triage {
namespace {

std::uint64_t bit_of(std::size_t slot) { return std::uint64_t{1} << slot % 64; }

/// The stretch that is least like prose, numbers and the paths in a backtrace.
std::size_t rarest_stretch(std::string_view literal) {
  const auto commonness = [&](std::size_t start) {
    const std::string_view stretch = literal.substr(start, Pattern::kShortestLiteral);
    constexpr std::array<std::string_view, 8> kEverywhere{"lib",  ".so",   "mca_", "mpi",
                                                          "open", "error", "fail", "+0x"};
    return std::count_if(stretch.begin(), stretch.end(),
                         [](char letter) { return contains(" etaoinsr0=-.:", {&letter, 1}); }) +
           4 * std::count_if(kEverywhere.begin(), kEverywhere.end(),
                             [&](auto part) { return contains(stretch, part); });
  };
  std::size_t best = 0;
  for (std::size_t start = 1; start + Pattern::kShortestLiteral <= literal.size(); ++start) {
    if (commonness(start) < commonness(best)) best = start;
  }
  return best;
}

}  // namespace

void LiteralFilter::add(std::size_t owner, const Words& literals) {
  for (const std::string& literal : literals) {
    const std::string padded = literal + std::string(kWord, ' ');
    const std::size_t start = rarest_stretch(literal);
    for (std::size_t offset = start; offset < start + kStride; ++offset) {
      const std::size_t slot = slot_at(padded.data() + offset);
      buckets_[slot / 64].push_back({slot, offset, owner, literal});
      marks_[slot / 64] |= bit_of(slot);
    }
  }
}

void LiteralFilter::remove(std::size_t owner) {
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    std::erase_if(buckets_[i], [&](const Entry& entry) { return entry.owner == owner; });
    marks_[i] = 0;
    for (const Entry& entry : buckets_[i]) marks_[i] |= bit_of(entry.slot);
  }
}

}  // namespace gmd::inline triage
