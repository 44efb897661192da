#include "examine/examine.h"

#include "diagnose/diagnose.h"
#include "diagnose/plan/plan.h"
#include "inspect/elf_file.h"

namespace gmd::inline examine {

Report examine_mpi(const Target& target, const Environment& environment, const Resources& resources,
                   const Progress& progress) {
  Facts facts = collect_facts(target, environment, resources);
  // Another architecture's library can only be read.
  if (facts.mpi && facts.node.machine != machine_name(host_machine()))
    facts.question.depth = Depth::files;
  const Runner runner{environment, resources, target.launcher, progress};
  while (true) {
    const Assessments assessments = assess(facts);
    const std::vector<Request> requests = next_requests(facts, assessments);
    if (requests.empty()) {
      Diagnosis diagnosis = make_diagnosis(facts, assessments);
      return {std::move(facts), std::move(diagnosis)};
    }
    append(facts.runs, runner.run(facts, requests));
  }
}

}  // namespace gmd::inline examine
