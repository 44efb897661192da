// LLNL's wrapper around jsrun.
#include "rules/descriptors.h"

namespace gmd::launchers::lrun {

LauncherType descriptor() {
  return {.programs = {"lrun"},
          .scheduler = Scheduler::lsf,
          .add_arguments = [](Launch& launch, const Launcher&, const JobShape& job) {
            append(launch.words, {"-N" + job.nodes, "-T" + job.ranks_per_node});
          }};
}

}  // namespace gmd::launchers::lrun
