#pragma once

#include <stdexcept>

namespace gmd {

/// Bad usage or unreadable input. The message names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The tool itself ran out of something, and so could not tell.
struct Shortage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown once the children are gone, so that destructors clean up before the signal ends the tool.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

}  // namespace gmd
