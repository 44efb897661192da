#pragma once

#include "report/terminal.h"

namespace gmd::inline report {

/// Text for an element or a quoted attribute, in HTML and in XML.
std::string escape_markup(std::string_view text);

/// The same, for each of several lines.
std::string escape_markup(const Words& lines);

}  // namespace gmd::inline report
