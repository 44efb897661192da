#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace gmd::inline survey {

/// A login node has many cores, and other users.
inline std::size_t worker_count() {
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 2, 8);
}

/// Calls `work` with each number below `count`, on the calling thread too.
void for_each_index(std::size_t count, std::size_t workers, const auto& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers;
  // Where the limit on processes leaves no thread, a helper is deferred and finds nothing to do.
  while (helpers.size() + 1 < std::min(workers, count))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, drain));
  drain();
  for (auto& helper : helpers) helper.get();
}

}  // namespace gmd::inline survey
