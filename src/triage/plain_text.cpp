#include "triage/plain_text.h"

#include <array>

namespace gmd::inline triage {
namespace {

constexpr char kEscape = '\x1b';
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

constexpr bool is_plain(unsigned char byte) {
  // Without branches, so that loops over it become vector code.
  return (static_cast<unsigned>(static_cast<unsigned char>(byte - ' ') < 0x7f - ' ') |
          static_cast<unsigned>(byte == '\n') | static_cast<unsigned>(byte == '\r') |
          static_cast<unsigned>(byte == '\t')) != 0;
}

/// Compilers vectorise a loop of fixed length with a one-byte sum even at -O2; std::count_if they
/// do not.
std::uint64_t count_bytes(std::string_view text, auto test) {
  constexpr std::size_t kBlock = 128;
  std::uint64_t total = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    const char* const block = text.data();
    unsigned char in_block = 0;
    for (std::size_t i = 0; i < kBlock; ++i) in_block += test(static_cast<unsigned char>(block[i]));
    total += in_block;
  }
  for (const char byte : text) total += test(static_cast<unsigned char>(byte));
  return total;
}

constexpr auto kPlain = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte)
    table[byte] = is_plain(static_cast<unsigned char>(byte));
  return table;
}();

}  // namespace

bool PlainText::take_into_sequence(unsigned char byte) {
  if (byte == '\0') return true;
  const bool printable = byte >= ' ' && byte < 0x7f;
  if (state_ == State::escape && byte == '[') {
    state_ = State::control_sequence;
  } else if (!printable || byte >= (state_ == State::escape ? '0' : '@')) {
    state_ = State::text;
  }
  return printable;
}

void PlainText::append(std::string_view piece, std::string& text) {
  const std::size_t start = text.size();
  text += piece;
  if (state_ == State::text &&
      count_bytes(piece, [](unsigned char byte) { return is_plain(byte); }) == piece.size())
    return;
  char* out = text.data() + start;
  const char* const end = piece.data() + piece.size();
  for (const char* in = piece.data(); in != end;) {
    if (state_ == State::after_lead_byte) {
      if (*in == kNoBreakSpace[1]) *out++ = ' ';
      in += *in == kNoBreakSpace[1] ? 1 : 0;
      state_ = State::text;
      continue;
    }
    if (state_ != State::text) {
      in += take_into_sequence(static_cast<unsigned char>(*in)) ? 1 : 0;
      continue;
    }
    for (; in != end && *in != kEscape && *in != kNoBreakSpace[0]; ++in) {
      const char byte = *in;
      *out = byte;
      out += kPlain[static_cast<unsigned char>(byte)];
    }
    if (in == end) break;
    state_ = *in++ == kEscape ? State::escape : State::after_lead_byte;
  }
  text.resize(static_cast<std::size_t>(out - text.data()));
}

std::uint64_t count_newlines(std::string_view text) {
  return count_bytes(text, [](unsigned char byte) { return byte == '\n'; });
}

}  // namespace gmd::inline triage
