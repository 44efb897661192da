#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gmd::inline triage {

/// Reduces a stream to printable ASCII, tabs and line ends. Colour codes, NULs and stray bytes can
/// land in the middle of a message, so they are taken out and not replaced. A no-break space, as in
/// text from a web page, becomes a space.
class PlainText {
 public:
  /// A sequence may go on in the next piece.
  void append(std::string_view piece, std::string& text);

 private:
  enum class State : std::uint8_t { text, escape, control_sequence, after_lead_byte };

  /// False if the byte cannot be part of the sequence, which then ends in front of it.
  bool take_into_sequence(unsigned char byte);

  State state_ = State::text;
};

std::uint64_t count_newlines(std::string_view text);

}  // namespace gmd::inline triage
