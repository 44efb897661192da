// The probe's command from the other side: in the rank that the launcher started.
#pragma once

#include "runner/probe_command.h"

namespace gmd::inline runner {

struct RankOrders {
  DeviceMode mode = DeviceMode::automatic;
  Backend backend = Backend::cuda;
  Stack stack;
  std::string program;
  bool activate = false;  ///< the user's shell had not activated the MPI's prefix either
  bool describe_node = false;
  Words probe_words;
};

/// `arguments` are those after kRankCommand.
RankOrders read_rank_orders(const Words& arguments);

/// What a rank finds where it runs.
struct RankSurroundings {
  int gpus = 0;
  Words integrated;  ///< PCI addresses
  std::string cpus;
  std::string numa_nodes;
  std::vector<NodeFact> facts;
};

/// A rank's node may have a GPU although the launcher's had none.
Environment without_lent_driver(Environment environment, const Resources& resources);

[[noreturn]] void become_probe(const RankOrders& orders, const RankSurroundings& around,
                               const Environment& environment, const Resources& resources);

}  // namespace gmd::inline runner
