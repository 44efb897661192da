// What the probe tries, in order. The tool and the probe share this table.
#pragma once

#include <map>
#include <vector>

#include "model/backends.h"
#include "model/operations.h"

namespace gmd {

GMD_ENUM(Scope, within_node, between_nodes)

/// `reallocated` is plain device memory that was used, freed and allocated again. `unaligned` lies
/// at an odd offset within an allocation. `pool` is stream-ordered memory, as from cudaMallocAsync,
/// and `vmm` is mapped block by block, as PyTorch's expandable segments are.
GMD_ENUM(Memory, host, device, reallocated, host_to_device, device_to_host, managed, pinned, pool,
         unaligned, vmm)

/// A yes needs a pass with this.
constexpr bool is_plain_device(Memory memory) {
  return memory == Memory::device || memory == Memory::reallocated;
}

/// Any program may pass this as well, so a failure with it takes a yes away.
constexpr bool is_everyday_variant(Memory memory) {
  return memory == Memory::host_to_device || memory == Memory::device_to_host ||
         memory == Memory::unaligned;
}

struct Step {
  Operation operation = Operation::send_recv;
  Memory memory = Memory::host;
  std::size_t bytes = 0;
  Scope scope = Scope::within_node;

  /// Plain device memory in an operation of the verdict.
  [[nodiscard]] bool decides_verdict() const {
    return is_core(operation) && is_plain_device(memory);
  }

  /// The same operations on host memory, without which those say nothing.
  [[nodiscard]] bool is_core_control() const {
    return is_core(operation) && memory == Memory::host;
  }

  auto operator<=>(const Step&) const = default;
};

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

/// No sensible threshold stages a message of this size.
inline constexpr std::size_t kLargeSend = 8 * kMiB;

constexpr bool shows_route(const Step& step) {
  return is_point_to_point(step.operation) && step.memory == Memory::device &&
         step.bytes == kLargeSend;
}

namespace detail {

inline void append_steps(std::vector<Step>& steps, Scope scope) {
  const auto add = [&](Operation operation, Memory memory,
                       std::initializer_list<std::size_t> sizes) {
    for (const std::size_t bytes : sizes) steps.push_back({operation, memory, bytes, scope});
  };
  // Host buffers go first: a launch that cannot move them says nothing about GPUs.
  for (const Memory memory : {Memory::host, Memory::device}) {
    for (const Operation operation : all_of<Operation>()) {
      if (is_core_collective(operation)) {
        add(operation, memory, {8, 64 * kKiB, 2 * kMiB});
      } else if (operation == Operation::send_recv && memory == Memory::device) {
        add(operation, memory, {8, kKiB, 64 * kKiB, kMiB, 4 * kMiB, kLargeSend});
      } else if (is_point_to_point(operation)) {
        add(operation, memory, {8, 64 * kKiB, kLargeSend});
      }
    }
  }
  add(Operation::send_recv, Memory::reallocated, {2 * kMiB});
  for (const Memory memory : {Memory::host_to_device, Memory::device_to_host, Memory::unaligned,
                              Memory::managed, Memory::pinned}) {
    add(Operation::send_recv, memory, {8, 64 * kKiB, 2 * kMiB});
  }
  for (const Operation operation : all_of<Operation>()) {
    if (is_core_collective(operation)) add(operation, Memory::unaligned, {64 * kKiB});
    if (is_core(operation)) continue;
    add(operation, Memory::host, {64 * kKiB});
    add(operation, Memory::device, {64 * kKiB, 16, kMiB});
  }
  add(Operation::send_recv, Memory::pool, {2 * kMiB});
  add(Operation::send_recv, Memory::vmm, {8, 3 * kMiB});
}

}  // namespace detail

inline const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = [] {
    std::vector<Step> table;
    for (const Scope scope : all_of<Scope>()) detail::append_steps(table, scope);
    // What decides the verdict goes first in both scopes.
    std::stable_partition(table.begin(), table.end(), [](const Step& step) {
      return step.decides_verdict() || step.is_core_control();
    });
    return table;
  }();
  return steps;
}

/// The position by which command lines and records name a step.
inline std::size_t index_of(const Step& step) {
  static const auto positions = [] {
    std::map<Step, std::size_t> all;
    for (const Step& one : all_steps()) all.emplace(one, all.size());
    return all;
  }();
  const auto found = positions.find(step);
  return found != positions.end() ? found->second : positions.size();
}

}  // namespace gmd
