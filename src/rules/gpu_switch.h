// The rules that most vendors share: support is built in, and a variable switches it on.
#pragma once

#include "rules/prediction.h"

namespace gmd::inline rules {

/// An integer variable that turns GPU support on.
struct Switch {
  Words names;  ///< weakest first; the first is the one to suggest
  bool on_by_default = false;
  FindingId when_off{};
};

/// Sets `built` from the library's GPU code and `enabled` from the switch, with their causes.
Prediction judge_build_and_switch(const Facts& facts, Backend backend, bool built,
                                  const Switch& gpu_switch);

/// "CUDA support is built in but switched off"
Finding switched_off(FindingId id, Backend backend, const EvidenceLine& evidence, Fix fix);

/// Both links hold.
Answer core_support(const Prediction& prediction);

/// For an MPI whose own code stages or maps device memory on every transport.
void use_own_transports(Prediction& prediction, const std::string& within,
                        const std::string& between);

}  // namespace gmd::inline rules
