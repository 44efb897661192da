#include "survey/modules.h"

#include "inspect/find_mpi.h"

namespace gmd::inline survey {
namespace {

/// Only what the modules set, so that the system's MPI cannot pass for that of a broken module.
Environment added_by_modules(const Environment& before, const Environment& after) {
  Environment added;
  for (const auto& [name, value] : after) {
    const Words old = split(before.get(name), ":");
    Words entries = split(value, ":");
    std::erase_if(entries, [&](const std::string& entry) { return has(old, entry); });
    if (!entries.empty()) added.set(name, join(entries, ":"));
  }
  return added;
}

Words loaded_by(const Candidate& candidate) {
  return split(candidate.environment->get("LOADEDMODULES"), ":");
}

bool is_named_as_mpi(const std::string& module) {
  return names_an_mpi(module.substr(0, module.rfind('/'))) && !contains(module, "nompi") &&
         !contains(module, "byo");
}

/// "openmpi-cuda/5" may be openmpi/5 with other settings, and "hdf5-mpi/1" is not.
bool starts_as_mpi(const std::string& module) {
  const std::string name(file_name(module.substr(0, module.rfind('/'))));
  return names_an_mpi(name.substr(0, name.find_first_of("-_")));
}

/// An application that loads an MPI's module is not another installation.
bool only_uses_mpi(const Candidate& candidate, const Candidates& all) {
  if (starts_as_mpi(candidate.modules.back())) return false;
  const Words loaded = loaded_by(candidate);
  return std::any_of(all.begin(), all.end(), [&](const Candidate& other) {
    return other.location == candidate.location && has(loaded, other.modules.back()) &&
           other.modules.back() != candidate.modules.back();
  });
}

}  // namespace

Candidates search_modules(ModuleSystem system, Words& problems) {
  system.purge(problems);
  const std::vector<ModuleChain> chains = system.list_possible_mpis(problems);
  std::vector<LoadedModules> loaded = system.load(chains);
  Candidates all;
  for (std::size_t i = 0; i < chains.size(); ++i) {
    Candidate candidate{.origin = Origin::module, .modules = chains[i]};
    const FileSystem files;
    Machine machine(files);
    const Environment added = added_by_modules(system.environment(), loaded[i].environment);
    if (!loaded[i].problem.empty()) {
      candidate.problem = "the module does not load: " + loaded[i].problem;
    } else if (candidate.location = find_default_mpi(machine, added).library;
               candidate.location.empty()) {
      if (!is_named_as_mpi(chains[i].back())) continue;
      candidate.problem = "the module loads, but leads to no sound MPI library";
    }
    candidate.environment = std::move(loaded[i].environment);
    all.push_back(std::move(candidate));
  }
  Candidates providers;
  std::copy_if(all.begin(), all.end(), std::back_inserter(providers),
               [&](const Candidate& one) { return !only_uses_mpi(one, all); });
  std::stable_sort(providers.begin(), providers.end(), [](auto& left, auto& right) {
    return loaded_by(left).size() < loaded_by(right).size();
  });
  return providers;
}

}  // namespace gmd::inline survey
