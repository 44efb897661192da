#include "rules/pasted.h"

namespace gmd::inline rules {

Facts facts_of(Mpi mpi, Backend backend) {
  Facts facts;
  facts.question = {.depth = Depth::files, .backends = {backend}};
  facts.libraries = {{.role = Role::mpi, .state = FileState::ok}};
  mpi.library = 0;
  facts.mpi = std::move(mpi);
  return facts;
}

std::optional<std::string_view> after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  return at != std::string_view::npos ? std::optional(trim(line.substr(at + key.size()), " \t\""))
                                      : std::nullopt;
}

std::string first_word(std::string_view text) {
  return std::string(text.substr(0, text.find_first_of(" \t,")));
}

void add_name(Words& names, const std::string& name) {
  constexpr std::size_t kMostNames = 1000;
  if (names.size() < kMostNames) add_once(names, name);
}

std::optional<bool> configure_choice(std::string_view configure, const std::string& package) {
  std::optional<bool> choice;
  for (const std::string& word : split(configure, " \t'\"")) {
    const std::string option = word.substr(0, word.find('='));
    if (option == "--with-" + package || option == "--enable-" + package)
      choice = !word.ends_with("=no");
    if (option == "--without-" + package || option == "--disable-" + package) choice = false;
  }
  return choice;
}

std::optional<bool> gpu_choice(std::string_view configure) {
  for (const char* package : {"cuda", "rocm", "hip", "ze"}) {
    if (configure_choice(configure, package) == true) return true;
  }
  return configure_choice(configure, "cuda");
}

}  // namespace gmd::inline rules
