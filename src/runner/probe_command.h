// What the launcher starts: the tool itself on each node, which looks at that node and becomes the
// probe.
#pragma once

#include "model/facts.h"
#include "system/environment.h"
#include "system/resources.h"

namespace gmd::inline runner {

/// The hidden first argument of the tool as a rank.
inline constexpr std::string_view kRankCommand = "--as-rank";

inline constexpr std::string_view kActivateWord = "activate";
inline constexpr std::string_view kProgramKey = "program=";

Words probe_command(const Facts& facts, const Request& request, const Resources& resources,
                    const std::string& nonce);

/// The files that the probe loads.
struct Stack {
  std::string library;
  Words preloads;
  Words runtimes;
  std::string linked_driver;  ///< the libcuda that an RPATH picks, which may be a stub
};

Stack stack_of(const Facts& facts, Backend backend);

}  // namespace gmd::inline runner
