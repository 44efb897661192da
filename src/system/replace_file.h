#pragma once

#include <string>
#include <string_view>

namespace gmd::inline system {

/// Replaces `path` in one step, so that a reader never sees half of it. Nobody can read the new
/// file who could not read the old. Links are followed, and a pipe or a device is written to.
/// Throws InputError.
void replace_file(const std::string& path, std::string_view content);

}  // namespace gmd::inline system
