// Something that may be an MPI installation.
#pragma once

#include "model/environment.h"
#include "model/survey.h"

namespace gmd::inline survey {

struct Candidate {
  Origin origin = Origin::directory;
  std::string location;   ///< a prefix, a wrapper or a library, as --mpi takes it
  bool promised = false;  ///< it looks like an MPI, so finding none there is a problem
  Words modules;
  std::optional<Environment> environment;  ///< with those modules loaded
  std::string library;                     ///< its real path, once found
  std::string problem;
  std::string open_to_others;  ///< a place where another user could replace its code
};

using Candidates = std::vector<Candidate>;

/// Whether a word in a module's or a directory's name is that of an MPI, or of a kit that has one.
bool names_an_mpi(std::string_view name);

}  // namespace gmd::inline survey
