#pragma once

#include "diagnose/transfers.h"

namespace gmd::inline diagnose {

/// Those that the user named; else those of the node's GPUs; else CUDA and any that the stack shows
/// signs of.
std::vector<Backend> asked_backends(const Facts& facts);

/// What to run next, side by side. Empty when nothing more could change the answer.
std::vector<Request> next_requests(const Facts& facts);

/// A false start of a launch that only measures is not kept. That of transfers is, for a warning.
bool is_replaced_by_another_try(const Run& run, int starts);

}  // namespace gmd::inline diagnose
