// Which nodes a failure starts on, where it does not start on all alike.
#pragma once

#include "diagnose/observe/transfers.h"

namespace gmd::inline diagnose {

struct FaultyNodes {
  Words hosts;
  std::string what;
};

/// Looks at the start of the job, then at the first step of the verdict that had trouble.
std::optional<FaultyNodes> find_faulty_nodes(const Transfers& transfers);

}  // namespace gmd::inline diagnose
