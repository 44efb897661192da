// What is taken out of a result before any format sees it.
#pragma once

#include "cli/options.h"
#include "report/json.h"

namespace gmd::inline cli {

/// Hides credentials and, under --redact, names. Those of all the results get the same stand-ins.
void make_fit_to_share(std::initializer_list<Saved*> results, const Options& options,
                       const Environment& environment);

}  // namespace gmd::inline cli
