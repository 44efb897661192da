// Lmod and Environment Modules. A modulefile is foreign code, so it runs only in children.
#pragma once

#include <chrono>

#include "runner/runner.h"

namespace gmd::inline survey {

/// A module, after those that must be loaded before it.
using ModuleChain = Words;

struct LoadedModules {
  Environment environment;
  std::string problem;
};

class ModuleSystem {
 public:
  /// Nothing if this environment has no modules. `deadline` is that of each child.
  static std::optional<ModuleSystem> find(const Environment& environment,
                                          std::chrono::seconds deadline, const Progress& progress);

  /// Unloads the user's modules, which would conflict with the others or pass for part of them.
  void purge(Words& problems);

  /// The modules that may provide an MPI. A site has thousands of others.
  [[nodiscard]] std::vector<ModuleChain> list_possible_mpis(Words& problems) const;

  /// Loads each chain in a child of its own, several at a time.
  [[nodiscard]] std::vector<LoadedModules> load(const std::vector<ModuleChain>& chains) const;

  [[nodiscard]] const Environment& environment() const { return environment_; }

 private:
  struct Output {
    std::string text;
    std::string messages;
    std::string problem;
  };

  [[nodiscard]] std::vector<Output> run(const std::vector<Words>& commands,
                                        const Environment& environment) const;
  [[nodiscard]] std::vector<LoadedModules> evaluate(const char* action,
                                                    const std::vector<ModuleChain>& chains) const;
  [[nodiscard]] std::vector<ModuleChain> ask_spider(Words& problems) const;
  [[nodiscard]] std::vector<ModuleChain> follow_module_paths(Words& problems) const;

  std::string command_;
  bool is_lmod_ = false;
  Environment environment_;
  std::chrono::seconds deadline_{};
  Progress progress_;
};

}  // namespace gmd::inline survey
