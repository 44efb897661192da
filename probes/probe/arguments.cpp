#include "probe/arguments.h"

#include <stdexcept>

namespace gmd::probe {
namespace {

template <NamedEnum E>
E named(const std::string& text) {
  if (const auto value = parse_enum<E>(text)) return *value;
  throw std::invalid_argument(text);
}

unsigned number(const std::string& text) { return static_cast<unsigned>(std::stoul(text)); }

/// "0-3,7-7"
std::vector<std::size_t> parse_ranges(const std::string& text) {
  std::vector<std::size_t> indices;
  for (std::size_t at = 0; at < text.size(); at = std::min(text.find(',', at), text.size()) + 1) {
    const std::size_t last = number(text.substr(text.find('-', at) + 1));
    if (last >= all_steps().size()) throw std::invalid_argument(text);
    for (std::size_t index = number(text.substr(at)); index <= last; ++index)
      indices.push_back(index);
  }
  return indices;
}

void apply(Arguments& arguments, std::string_view key, const std::string& value) {
  // clang-format off
  if (key == "nonce") arguments.nonce = value;
  else if (key == "library") arguments.library = value;
  else if (key == "ucx") arguments.ucx = number(value) != 0;
  else if (key == "backend") arguments.backend = named<Backend>(value);
  else if (key == "driver") arguments.driver = named<DriverChoice>(value);
  else if (key == "gpus") arguments.gpus = number(value);
  else if (key == "integrated") arguments.integrated.push_back(value);
  else if (key == "stall") arguments.stall = std::chrono::seconds(number(value));
  else if (key == "timeout") arguments.timeout = std::chrono::seconds(number(value));
  else if (key == "steps") arguments.steps = parse_ranges(value);
  else if (key == "preload") arguments.preloads.push_back(value);
  else if (key == "stand_in") arguments.stand_ins.push_back(value);
  else if (key == "runtime") arguments.runtimes.push_back(value);
  else if (key == "linked_driver") arguments.linked_driver = value;
  else if (key == "witness") arguments.witness = value;
  else if (key == "late") arguments.late_device = number(value) != 0;
  else if (key == "time") arguments.timed.push_back(named<Buffers>(value));
  else if (key == "cpus") arguments.cpus = value;
  else if (key == "numa") arguments.numa_nodes = value;
  else if (key == "fact") arguments.facts.push_back(value);
  else throw std::invalid_argument(std::string(key));
  // clang-format on
}

}  // namespace

Arguments parse_arguments(std::span<char*> words) {
  Arguments arguments;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    apply(arguments, word.substr(0, equals), std::string(word.substr(equals + 1)));
  }
  if (arguments.library.empty()) throw std::invalid_argument("no library");
  // Stand-ins take their place.
  for (const std::string& runtime : arguments.runtimes) {
    if (arguments.driver == DriverChoice::emulated) std::erase(arguments.preloads, runtime);
  }
  return arguments;
}

}  // namespace gmd::probe
