// The parts of the installation, found from the tool's own file so that the tree can be moved.
#pragma once

#include "model/steps.h"
#include "model/text.h"

namespace gmd::inline system {

struct Resources {
  static Resources beside_this_program();

  [[nodiscard]] std::string probe() const { return directory + "/probe"; }
  [[nodiscard]] std::string watcher() const { return directory + "/libgmd_watcher.so"; }
  [[nodiscard]] std::string emulator_directory() const { return directory + "/emulator"; }
  [[nodiscard]] std::string emulated_hip_of_probe() const {
    return emulator_directory() + "/libgmd_hip.so";
  }

  /// The stand-ins for a backend's driver. Empty for a backend that has no emulator.
  [[nodiscard]] Words emulated_driver(Backend backend) const;

  /// The stand-ins for a runtime such as libcudart.so.12. Empty for one that has none.
  [[nodiscard]] Words emulated_runtime(std::string_view soname) const;

  std::string tool;
  std::string directory;
};

}  // namespace gmd::inline system
