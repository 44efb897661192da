// Lines for a shell to evaluate, or for a modulefile. Values stay text in each language.
#pragma once

#include "model/exports.h"

namespace gmd::inline report {

std::string render_exports(const std::vector<Export>& exports, Shell shell);

/// A line that fails when it is evaluated.
std::string_view render_failure(Shell shell);

}  // namespace gmd::inline report
