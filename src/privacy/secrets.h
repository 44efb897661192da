// Reports get pasted in public. This keeps tokens, keys and launchers' credentials out of them.
#pragma once

#include "model/environment.h"

namespace gmd::inline privacy {

inline constexpr std::string_view kHidden = "<hidden>";

/// A remote shell's command without its arguments, which can hold a password in any form.
std::string without_arguments(std::string_view command);

/// Hides what gives itself away: a value after a secret-like name, a password in a URL, a token of
/// a known shape. It looks for no particular value, and so suits any text of a report.
std::string hide_evident_secrets(const std::string& text);

/// For text that the tool did not write: launch lines, and what jobs and module commands print.
class Secrets {
 public:
  /// Learns the values of variables and options with secret-like names, and of every variable
  /// that the launch line sets and the tool does not know.
  Secrets(const Environment& environment, const Words& launch_line);

  /// Hides evident secrets, those values, and the value of any variable that is not a known
  /// setting. A line that starts with such a variable is hidden to its end, as `env` prints no
  /// quotes.
  [[nodiscard]] std::string hide_in_output(const std::string& text) const;
  [[nodiscard]] Words hide_in_launch_line(Words words) const;

  /// The same, but a value ends at the next blank.
  [[nodiscard]] std::string hide_in_log_line(const std::string& line) const;

  /// The values with a secret-like name that are in `text`.
  [[nodiscard]] Words credentials_in(std::string_view text) const;

  /// A value that is an ordinary word is hidden only where it stands alone.
  static std::string hide_values(std::string text, const Words& values);

 private:
  Environment variables_;  ///< with those of the launch line
  Words values_;
  Words credentials_;  ///< those of the values that have a secret-like name
};

}  // namespace gmd::inline privacy
