#include "survey/candidate.h"

#include "inspect/collector.h"

namespace gmd::inline survey {

bool names_an_mpi(std::string_view name) {
  static const Words known = gathered(&Collector::module_words);
  const Words words = split(lower(name), "/-_. ");
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    word = word.substr(0, word.find_last_not_of("0123456789") + 1);
    return word == "mpi" || has(known, word);
  });
}

}  // namespace gmd::inline survey
