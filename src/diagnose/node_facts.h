// What a node reports of itself.
#pragma once

#include "model/facts.h"

namespace gmd::inline diagnose {

/// `facts` are its own, and name one backend.
std::vector<NodeFact> describe_node(const Facts& facts);

NodeFact fact_of(const Library& library);

/// Launchers set or read these themselves, so they tell nothing about a node. What the search path
/// does shows in the libraries.
bool is_launchers(std::string_view name);

}  // namespace gmd::inline diagnose
