#include "runner/rank_orders.h"

#include "model/errors.h"
#include "runner/launch_line.h"
#include "system/file_system.h"
#include "system/process.h"

namespace gmd::inline runner {

RankOrders read_rank_orders(const Words& arguments) {
  const auto mode = arguments.size() > 2 ? parse_enum<DeviceMode>(arguments[0]) : std::nullopt;
  const auto backend = arguments.size() > 2 ? parse_enum<Backend>(arguments[1]) : std::nullopt;
  if (!mode || !backend) throw InputError(std::string(kRankCommand) + " is for the tool's own use");
  RankOrders orders{*mode, *backend};
  for (auto word = arguments.begin() + 2; word != arguments.end(); ++word) {
    const std::string value = word->substr(word->find('=') + 1);
    if (word->starts_with("library=")) {
      orders.stack.library = value;
    } else if (word->starts_with("preload=")) {
      orders.stack.preloads.push_back(value);
    } else if (word->starts_with("runtime=")) {
      orders.stack.runtimes.push_back(value);
    } else if (word->starts_with("linked_driver=")) {
      orders.stack.linked_driver = value;
    } else if (word->starts_with(kProgramKey)) {
      orders.program = value;
    } else if (*word == kActivateWord) {
      orders.activate = true;
    } else {
      orders.describe_node = orders.describe_node || word->starts_with("steps=");
      orders.probe_words.push_back(*word);
    }
  }
  return orders;
}

Environment without_lent_driver(Environment environment, const Resources& resources) {
  if (environment.find(kLentDriverVariable) == nullptr) return environment;
  Words directories = split(environment.get("LD_LIBRARY_PATH"), ":", true);
  std::erase(directories, resources.emulator_directory());
  environment.set("LD_LIBRARY_PATH", join(directories, ":"));
  return environment;
}

void become_probe(const RankOrders& orders, const RankSurroundings& around,
                  const Environment& environment, const Resources& resources) {
  Words stand_ins = resources.emulated_driver(orders.backend);
  DriverChoice driver = DriverChoice::installed_or_emulated;
  if (around.gpus > 0 || stand_ins.empty() || orders.mode == DeviceMode::real)
    driver = DriverChoice::installed;
  if (orders.mode == DeviceMode::emulated) driver = DriverChoice::emulated;
  if (orders.backend == Backend::rocm) stand_ins.push_back(resources.emulated_hip_of_probe());
  for (const std::string& real : orders.stack.runtimes) {
    // Never one that this node lacks.
    if (FileSystem().is_file(real)) append(stand_ins, resources.emulated_runtime(file_name(real)));
  }

  Words command{resources.probe(),
                "backend=" + std::string(name_of(orders.backend)),
                "driver=" + std::string(name_of(driver)),
                "gpus=" + std::to_string(around.gpus),
                "witness=" + resources.witness(),
                "cpus=" + around.cpus,
                "numa=" + around.numa_nodes};
  append(command, orders.probe_words);
  for (const std::string& address : around.integrated) command.push_back("integrated=" + address);
  command.push_back("library=" + orders.stack.library);
  for (const std::string& path : orders.stack.preloads) command.push_back("preload=" + path);
  for (const std::string& path : orders.stack.runtimes) command.push_back("runtime=" + path);
  if (FileSystem().is_file(orders.stack.linked_driver))
    command.push_back("linked_driver=" + orders.stack.linked_driver);
  for (const std::string& path : stand_ins) command.push_back("stand_in=" + path);
  for (const auto& [kind, name, value, numa_node] : around.facts) {
    for (const std::string& field :
         {std::string(name_of(kind)), name, value.substr(0, 500), std::to_string(numa_node + 1)})
      command.push_back("fact=" + field);
  }
  become(command, environment);
}

}  // namespace gmd::inline runner
