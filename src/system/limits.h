#pragma once

#include "model/limits.h"

namespace gmd::inline system {

/// This process's tight limits, and any on its address space, of which GPU drivers reserve much.
std::vector<ProcessLimit> notable_limits();

/// " (ulimit -v is 60000)", to follow a message about a shortage. Empty if there is no such limit.
std::string mention_limits();

/// Throws Shortage if `error` is the errno of a lack of memory or descriptors, or of a failing
/// disk. Such a failure says nothing about the file.
void throw_if_shortage(int error, const std::string& path);

}  // namespace gmd::inline system
