#include "survey/candidate.h"

namespace gmd::inline survey {

bool names_an_mpi(std::string_view name) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"mpi", "openmpi", "ompi", "mpich", "mvapich", "impi", "intelmpi", "psmpi", "parastationmpi",
       "smpi", "spectrummpi", "hpcx", "nvhpc"});
  const Words words = split(lower(name), "/-_. ");
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return has(kWords, word.substr(0, word.find_last_not_of("0123456789") + 1));
  });
}

}  // namespace gmd::inline survey
