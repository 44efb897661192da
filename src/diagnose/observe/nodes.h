// What the nodes reported of themselves, and how they differ.
#pragma once

#include "model/report.h"

namespace gmd::inline diagnose {

NodeFact fact_of(const Library& library);
bool spans_nodes(const Facts& facts);
std::vector<NodeSummary> summarise_nodes(const Run& run);

/// Variables of this environment that some node's ranks did not get.
Words unforwarded_settings(const Facts& facts, Backend backend);
Words hosts_without(const Facts& facts, const Run& run, const std::string& name);

}  // namespace gmd::inline diagnose
