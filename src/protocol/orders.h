// What a rank is to do, as KEY=VALUE words. The tool writes them for the launcher. Started as a
// rank, it reads them, adds what it finds on that node, and writes them again for the probe.
#pragma once

#include <stdexcept>

#include "model/facts.h"
#include "protocol/records.h"

namespace gmd::inline protocol {

/// Which driver a rank uses. `installed_or_emulated` falls back when the driver finds no device.
GMD_ENUM(DriverChoice, installed, emulated, installed_or_emulated)

/// Two jobs on the same cores would spin against each other. So the first locks a directory while
/// it does its steps, and the second waits for that.
struct Turn {
  std::string directory;  ///< empty for a job that runs alone
  bool is_second = false;

  bool operator==(const Turn&) const = default;
};

struct Orders {
  std::string nonce;
  Purpose purpose = Purpose::transfer;
  Backend backend = Backend::cuda;
  DeviceMode device = DeviceMode::automatic;
  int stall_seconds = 0;
  int timeout_seconds = 0;
  std::vector<Step> steps;
  std::vector<Buffers> timed;
  std::string program;
  std::string resources;  ///< some launchers start a copy of the tool, with nothing beside it
  bool activate = false;  ///< the user's shell had not activated the MPI's prefix either
  Turn turn;
  Words first_rank_sets;  ///< NAME=VALUE, so that a transport reports its route

  std::string library;        ///< libmpi, or libucp for a query of UCX
  Words preloads;             ///< loaded ahead of the MPI, as the user's program would
  Words runtimes;             ///< the GPU runtimes that the MPI would load
  std::string linked_driver;  ///< the libcuda that an RPATH picks, which may be a stub

  // From the rank's own node.
  DriverChoice driver = DriverChoice::installed;
  unsigned local_rank = 0;
  int gpus = 0;
  Words integrated_gpus;            ///< PCI addresses
  Words stand_ins;                  ///< the emulator's libraries, its driver first
  Words zeroed_if_emulated;         ///< variables
  bool may_allocate_early = false;  ///< before MPI_Init
  Words launcher_files;             ///< made for this job, and left behind if it fails
  std::string cpus;
  std::string numa_nodes;
  std::vector<NodeFact> facts;
};

GMD_MESSAGE(Turn, turn, directory, is_second)
GMD_MESSAGE(Orders, orders, nonce, purpose, backend, device, stall_seconds, timeout_seconds, steps,
            timed, program, resources, activate, turn, first_rank_sets, library, preloads, runtimes,
            linked_driver, driver, local_rank, gpus, integrated_gpus, stand_ins, zeroed_if_emulated,
            may_allocate_early, launcher_files, cpus, numa_nodes, facts)

/// Calls `each` with the key and the value of every field.
void for_each_order(auto& orders, const auto& each) {
  constexpr std::string_view kList = Message<Orders>::kFields;
  constexpr auto kKeys = detail::split_names<detail::count_names(kList)>(kList);
  auto key = kKeys.begin();
  Message<Orders>::visit(orders, [&](auto& field) { each(std::string(*key++) + '=', field); });
}

/// A list repeats its key. Steps are one word, with a digit for each row of their table.
inline Words write_orders(const Orders& orders) {
  Words words;
  for_each_order(orders, [&]<class T>(const std::string& key, const T& field) {
    const auto put = [&](std::string_view text) { words.push_back(key + std::string(text)); };
    if constexpr (std::same_as<T, std::vector<Step>>) {
      std::string wanted;
      for (const Step& step : all_steps()) wanted += has(field, step) ? '1' : '0';
      put(wanted);
    } else if constexpr (List<T>) {
      for (const auto& item : field) write_value(item, put);
    } else if (NamedEnum<T> || field != T{}) {
      write_value(field, put);
    }
  });
  return words;
}

/// Throws std::invalid_argument for words that write_orders did not write.
inline Orders read_orders(const Words& words) {
  Orders orders;
  auto word = words.begin();
  for_each_order(orders, [&]<class T>(const std::string& key, T& field) {
    const auto is_next = [&] { return word != words.end() && word->starts_with(key); };
    const auto next = [&] { return is_next() ? std::string_view(*word++).substr(key.size()) : ""; };
    for (bool sound = true; is_next();) {
      if constexpr (std::same_as<T, std::vector<Step>>) {
        for (std::size_t index = 0; const char wanted : next()) {
          if (wanted == '1') field.push_back(all_steps().at(index));
          ++index;
        }
      } else if constexpr (List<T>) {
        sound = read_value(field.emplace_back(), next);
      } else {
        sound = read_value(field, next);
      }
      if (!sound) throw std::invalid_argument("bad value for " + key);
    }
  });
  if (word != words.end() || orders.library.empty())
    throw std::invalid_argument("not a rank's orders");
  return orders;
}

}  // namespace gmd::inline protocol
