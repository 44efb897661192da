// Reports get pasted in public. This keeps tokens, keys and launchers' credentials out of them.
#pragma once

#include "system/environment.h"

namespace gmd::inline system {

class Secrets {
 public:
  /// Learns the values of variables and options with secret-like names, and of every variable
  /// that the launch line sets and the tool does not know.
  Secrets(const Environment& environment, const Words& launch_line);

  /// Hides those values, passwords in URLs, and the value in any NAME=VALUE that is not a known
  /// setting.
  [[nodiscard]] std::string scrub(std::string text) const;
  [[nodiscard]] Words scrub(Words words) const;

  /// Hides only what is named like a secret, and so suits any text of a report.
  [[nodiscard]] std::string scrub_credentials(std::string text) const;

 private:
  Words values_;
  Words credentials_;  ///< those of the values that have a secret-like name
};

}  // namespace gmd::inline system
