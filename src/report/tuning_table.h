// The ranking of `tune`, as every format gives it.
#pragma once

#include "model/report.h"

namespace gmd::inline report {

/// Its header, and a row for each set that was ranked. Nothing for a scope that was not tried.
std::vector<Words> tuning_table(const Tuning& tuning, Scope scope);

/// How to read the tables, the sets that were left out, and the limits of the ranking.
Words tuning_remarks(const Tuning& tuning);

/// "A=1 B=2"
std::string describe_change(const Change& change);

}  // namespace gmd::inline report
