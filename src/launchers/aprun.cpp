// ALPS's aprun, under PBS.
#include "rules/descriptors.h"

namespace gmd::launchers::aprun {

LauncherType descriptor() {
  return {.names = {.read_option =
                        [](LaunchOption& option) {
                          if (option.is({"e"})) option.assign(option.take());
                        }},
          .programs = {"aprun"},
          .scheduler = Scheduler::pbs,
          .add_arguments = [](Launch& launch, const Launcher&, const JobShape& job) {
            append(launch.words, {"-n", job.ranks, "-N", job.ranks_per_node});
          }};
}

}  // namespace gmd::launchers::aprun
