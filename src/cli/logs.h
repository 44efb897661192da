#pragma once

#include "triage/scanner.h"

namespace gmd::inline cli {

/// Streams files and pipes. "-", or no path at all, is standard input. Throws InputError.
void scan_logs(const Words& paths, Scanner& scanner);

}  // namespace gmd::inline cli
