// What the launcher starts: the tool itself on each node, which looks at that node and becomes the
// probe.
#pragma once

#include "protocol/orders.h"
#include "system/resources.h"

namespace gmd::inline runner {

/// The hidden first argument of the tool as a rank.
inline constexpr std::string_view kRankCommand = "--as-rank";

Words probe_command(const Facts& facts, const Request& request, const Resources& resources,
                    const std::string& nonce, const Turn& turn);

/// Names the files that the probe is to load.
void order_libraries(Orders& orders, const Facts& facts);

/// As NAME=VALUE. Only the first rank gets them, or a large job would flood its launcher.
Words route_log_switches(const Facts& facts, const Request& request);

}  // namespace gmd::inline runner
