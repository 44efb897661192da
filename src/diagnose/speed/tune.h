// `tune`: checks each set of settings, times those that pass in interleaved rounds, and ranks them.
#pragma once

#include "diagnose/speed/trial.h"

namespace gmd::inline diagnose {

/// Nothing once all is done, or the time is up.
std::optional<Request> next_tuning_launch(const Facts& facts, const Assessments& assessments);

/// Nothing unless device buffers work, as things are or with a fix.
std::optional<Tuning> read_tuning(const Facts& facts, const Assessments& assessments);

using Round = std::vector<Timing>;

/// `rounds` has an entry for each candidate, and is empty if nothing was timed. The first candidate
/// is the baseline. Sets their speeds, places and order, the winner and the conclusion.
void rank_sets(Tuning& tuning, const std::vector<std::vector<Round>>& rounds);

}  // namespace gmd::inline diagnose
