// Several nodes: how they differ, and which is at fault.
#pragma once

#include "diagnose/transfers.h"

namespace gmd::inline diagnose {

bool spans_nodes(const Facts& facts);
std::vector<NodeSummary> summarise_nodes(const Run& run);

/// Variables of this environment that some node's ranks did not get.
Words unforwarded_settings(const Facts& facts, Backend backend);

struct ClusterFindings {
  Findings causes;  ///< they explain the verdict, if it is not `yes`
  Findings notes;
};

ClusterFindings cluster_findings(const Facts& facts, Backend backend, const Transfers& transfers);

}  // namespace gmd::inline diagnose
