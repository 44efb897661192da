// What an info program printed, as partial facts for the usual rules. Other text may stand between
// its lines and in front of them, and grep may have cut any of them out.
#pragma once

#include "model/triage.h"

namespace gmd::inline rules {

/// One installation that could have printed the output.
struct PartialFacts {
  Facts facts;
  Confidence confidence = Confidence::possible;  ///< that it is this one
  std::vector<FindingId> decides;  ///< the findings that the facts are complete enough for
  Words shown_by;                  ///< patterns of share/help/triage.toml
  std::string summary;             ///< where the rule's own would claim more than the output shows
};

struct PastedOutput {
  std::string product;
  std::string version;
  std::optional<Vendor> vendor;  ///< unless a derivative could have printed it too
  std::vector<PartialFacts> readings;
};

/// The facts of an MPI that is one sound library, and is asked about one backend.
Facts facts_of(Mpi mpi, Backend backend = Backend::cuda);

/// The rest of the line after `key`, without blanks and quotes around it.
std::optional<std::string_view> after(std::string_view line, std::string_view key);
std::string first_word(std::string_view text);

/// No installation has a thousand components or transports, but a log could name any number.
void add_name(Words& names, const std::string& name);

/// What a configure line chose for a package such as "cuda". Nothing if it does not name it.
std::optional<bool> configure_choice(std::string_view configure, const std::string& package);

/// True if any GPU backend was asked for; false if CUDA was declined and no other asked for.
std::optional<bool> gpu_choice(std::string_view configure);

}  // namespace gmd::inline rules
