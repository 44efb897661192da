// What the MPI had the GPU's driver do, and the route that follows from it.
#pragma once

#include "model/named_enum.h"
#include "model/text.h"

namespace gmd {

/// `rdma`: the network card reached the GPU's memory. Where ranks differ, the last counts.
GMD_ENUM(Route, unknown, rdma, ipc, staged)

constexpr bool is_direct(Route route) { return route == Route::ipc || route == Route::rdma; }

struct Copies {
  std::uint64_t ipc_bytes = 0;  ///< from or to another process's device memory
  std::uint64_t to_host_bytes = 0;
  std::uint64_t to_device_bytes = 0;
  std::uint64_t handles_opened = 0;

  [[nodiscard]] std::uint64_t staged_bytes() const { return to_host_bytes + to_device_bytes; }

  /// A few bytes through the host may be a header of a message that took another way.
  [[nodiscard]] Route route(std::uint64_t message_bytes) const {
    if (ipc_bytes > staged_bytes()) return Route::ipc;
    return staged_bytes() > message_bytes / 2 ? Route::staged : Route::unknown;
  }

  Copies& operator+=(const Copies& more) {
    ipc_bytes += more.ipc_bytes;
    to_host_bytes += more.to_host_bytes;
    to_device_bytes += more.to_device_bytes;
    handles_opened += more.handles_opened;
    return *this;
  }
  bool operator==(const Copies&) const = default;
};

}  // namespace gmd
