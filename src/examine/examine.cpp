#include "examine/examine.h"

#include "diagnose/diagnose.h"
#include "diagnose/plan.h"
#include "inspect/elf_file.h"

namespace gmd::inline examine {

Report examine_mpi(const Target& target, const Environment& environment, const Resources& resources,
                   const Progress& progress) {
  Facts facts = collect_facts(target, environment, resources);
  // Another architecture's library can only be read.
  if (facts.mpi && facts.node.machine != machine_name(host_machine()))
    facts.question.depth = Depth::files;
  const Runner runner{environment, resources, target.launcher, progress};
  for (auto requests = next_requests(facts); !requests.empty(); requests = next_requests(facts)) {
    std::vector<Run> runs = runner.run(facts, requests);
    for (int starts = 1; is_replaced_by_another_try(runs.front(), starts); ++starts)
      runs.front() = runner.run(facts, {requests.front()}).front();
    append(facts.runs, runs);
  }
  Diagnosis diagnosis = make_diagnosis(facts);
  return {std::move(facts), std::move(diagnosis)};
}

}  // namespace gmd::inline examine
