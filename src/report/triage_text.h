#pragma once

#include "model/triage.h"
#include "report/terminal.h"

namespace gmd::inline report {

/// The best causes on one screen; all of them behind -v.
std::string render_text(const Triage& triage, TerminalStyle style);

}  // namespace gmd::inline report
