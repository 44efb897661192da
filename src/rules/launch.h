// A command in the making, with a note of each thing that the tool adds to it.
#pragma once

#include "model/environment.h"
#include "model/facts.h"

namespace gmd::inline rules {

struct Launch {
  Words words;
  Environment environment;
  std::vector<Addition> additions;

  void add_variable(const std::string& name, const std::string& value, const std::string& why) {
    environment.set(name, value);
    additions.push_back({name + '=' + value, why});
  }

  void add_flags(const Words& flags, const std::string& why) {
    append(words, flags);
    additions.push_back({join(flags, " "), why});
  }
};

// How a launcher's rules learn of the machine without touching it.
using ReadFile = std::function<std::string(const std::string& path)>;
using IsOnPath = std::function<bool(const std::string& program)>;

struct JobShape {
  const Facts& facts;
  std::function<int()> count_cores;  ///< slow
  std::string nodes = std::to_string(facts.node_count());
  std::string ranks_per_node = std::to_string(facts.ranks_per_node());
  std::string ranks = std::to_string(facts.node_count() * facts.ranks_per_node());
  bool must_spread = facts.node_count() > 1 || facts.node.allocated_nodes > 1;
};

}  // namespace gmd::inline rules
