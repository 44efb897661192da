// The files that a process would load, and why each was chosen.
#pragma once

#include <functional>

#include "model/steps.h"
#include "model/text.h"

namespace gmd {

/// The rule by which the loader came to a file. `program_rpath` is the program's, lent to a
/// library.
GMD_ENUM(Via, given, plugin, preload, rpath, program_rpath, ld_library_path, runpath, cache, system)
GMD_ENUM(FileState, ok, missing, unreadable, damaged, foreign)
GMD_ENUM(Role, other, program, mpi, mpi_runtime, component, ucx, ucx_module, libfabric, provider,
         gtl, profiler, gpu_driver, gpu_runtime)

inline constexpr int kNoLibrary = -1;

struct Library {
  std::string name;  ///< as it was asked for
  std::string path;  ///< empty when missing
  Role role = Role::other;
  FileState state = FileState::missing;
  Via via = Via::given;
  int parent = kNoLibrary;  ///< who asked for it first
  std::vector<int> needs;
  Words sought;       ///< when missing: every place tried, in order
  Words unresolved;   ///< symbols and symbol versions that nothing provides
  bool stub = false;  ///< a toolkit's link-time stand-in for the driver

  [[nodiscard]] bool found() const { return state == FileState::ok; }
  [[nodiscard]] bool is_gpu() const {
    return role == Role::gpu_driver || role == Role::gpu_runtime;
  }
};

/// One process's libraries. They refer to each other by position.
using Libraries = std::vector<Library>;

inline const Library& at(const Libraries& libraries, int index) {
  return libraries.at(static_cast<std::size_t>(index));
}

/// `root` and all that it needs, breadth first as the loader goes. Empty for kNoLibrary.
std::vector<int> closure(const Libraries& libraries, int root);

/// The first library in the closure of `root` that satisfies `test`, or null.
const Library* find_needed(const Libraries& libraries, int root,
                           const std::function<bool(const Library&)>& test);

/// The first library with this role that the process can load, or null.
const Library* find_role(const Libraries& libraries, Role role);

/// The backend whose driver or runtime defines this symbol.
std::optional<Backend> backend_of_symbol(std::string_view symbol);

}  // namespace gmd
