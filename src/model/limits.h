// The limits of a process that can keep the tool, the emulator or an MPI from working.
#pragma once

#include "model/steps.h"
#include "model/text.h"

namespace gmd {

GMD_ENUM(Resource, address_space, data, file_size, open_files, processes)

struct ProcessLimit {
  Resource resource = Resource::address_space;
  std::uint64_t value = 0;

  /// A healthy MPI can fail under it, or go on in silence without a plug-in.
  [[nodiscard]] bool is_tight() const { return value < row().enough; }

  /// "ulimit -v is 4000000"
  [[nodiscard]] std::string text() const {
    return std::string("ulimit ") + row().option + " is " + std::to_string(value / row().unit);
  }

 private:
  struct Row {
    const char* option;
    std::uint64_t unit;  ///< in bash
    std::uint64_t enough;
  };

  [[nodiscard]] Row row() const {
    switch (resource) {
      case Resource::address_space: return {"-v", kKiB, 2048 * kMiB};
      case Resource::data: return {"-d", kKiB, 1024 * kMiB};
      case Resource::file_size: return {"-f", kKiB, 256 * kMiB};
      case Resource::open_files: return {"-n", 1, 128};
      case Resource::processes: break;
    }
    return {"-u", 1, 64};
  }
};

}  // namespace gmd
