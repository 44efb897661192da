// The buffers of one step: filled and checked through the driver, never by the CPU.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "probe/observation.h"

namespace gmd::probe {

/// What a receive buffer holds until data arrives. No pattern has a negative value.
inline constexpr int kUntouched = -0x5a5a5a5b;

/// Values go to and from the device in pieces of this many, which stay in the CPU's cache.
inline constexpr std::size_t kPiece = 256 * kKiB / sizeof(int);

enum class Side : std::uint8_t { send, receive };

/// Keeps allocations from step to step, as applications do. Fresh pages are most of a step's cost.
class BufferPool {
 public:
  explicit BufferPool(Device* device) : device_(device) {}

  int* get(Allocation allocation, Side side, std::size_t count);

  /// Later steps get new device memory. UCX learns of allocations only once it is in use, and a
  /// window or a file can be its first use.
  void retire();

  /// Of what the driver gave. Host buffers last as long as the process.
  void release_all();

  [[nodiscard]] Device& device() const { return *device_; }

  /// Host memory on which values are prepared and checked.
  std::vector<int> staging = std::vector<int>(kPiece);

 private:
  struct Buffer {
    Allocation allocation = Allocation::host;
    void* address = nullptr;
    std::size_t count = 0;
  };

  void* allocate(Allocation allocation, std::size_t bytes);

  Device* device_;
  std::map<std::pair<Allocation, Side>, Buffer> current_;
  std::vector<Buffer> allocated_;
};

/// Differs between ranks, positions and steps, and its sum over all ranks fits an int.
struct Pattern {
  std::uint32_t seed;
  unsigned shift;

  int operator()(int rank, std::size_t index) const {
    const auto mixed = static_cast<std::uint32_t>(index) * 2654435761U +
                       static_cast<std::uint32_t>(rank) * 0x85ebca6bU + seed;
    return static_cast<int>(mixed >> shift);
  }
};

/// Equal blocks of ints, at equal distances.
struct Blocks {
  int number = 0;
  int length = 0;
  int stride = 0;

  [[nodiscard]] std::size_t start(int index) const {
    return static_cast<std::size_t>(index) * static_cast<std::size_t>(stride);
  }
  [[nodiscard]] std::size_t extent() const { return start(number); }
};

class Exchange {
 public:
  /// `device_memory` is where the step's device buffers go.
  Exchange(BufferPool& pool, const Step& step, int ranks, Allocation device_memory);

  Pattern pattern;

  /// A buffer that holds value(0) to value(count - 1).
  template <class Values>
  int* fill(Side side, std::size_t count, Values value) {
    int* buffer = take(side, count);
    const bool on_host = allocation(side) == Allocation::host;
    for (std::size_t start = 0; start < count; start += kPiece) {
      const std::size_t size = std::min(kPiece, count - start);
      int* values = on_host ? buffer + start : pool_.staging.data();
      for (std::size_t i = 0; i < size; ++i) values[i] = value(start + i);
      if (!on_host) pool_.device().copy(buffer + start, values, size * sizeof(int));
    }
    take_observations();  // the probe's own
    return buffer;
  }

  /// Compares every byte of the receive buffer from `start`, where value(0) must be, to `end`.
  template <class Values>
  void expect(std::size_t start, std::size_t end, Values value) {
    for (std::size_t at = start; at < end; at += kPiece) {
      const std::size_t size = std::min(kPiece, end - at);
      compare(download(at, size), at, size, [&](std::size_t i) { return value(at - start + i); });
    }
  }

  void expect(std::size_t count, auto value) { expect(0, count, value); }

  /// `values_of` gives the values of one block. The gaps must be as they were.
  void expect(const Blocks& blocks, const auto& values_of) {
    for (int index = 0; index < blocks.number; ++index) {
      const std::size_t end = blocks.start(index) + static_cast<std::size_t>(blocks.length);
      expect(blocks.start(index), end, values_of(index));
      expect(end, blocks.start(index + 1), [](std::size_t) { return kUntouched; });
    }
  }

  /// `position` is that of the first value in its buffer.
  template <class Values>
  void compare(const int* values, std::size_t position, std::size_t count, Values value) {
    // Without a branch, the compiler takes several at once.
    int differences = 0;
    for (std::size_t i = 0; i < count; ++i) differences |= values[i] ^ value(i);
    for (std::size_t i = 0; differences != 0 && i < count; ++i) {
      if (values[i] != value(i)) return note_wrong(position + i);
    }
  }

  /// Frees every device buffer, so that the next ones reuse the addresses, and changes the pattern.
  void reallocate();
  void change_pattern() { pattern.seed += 0x9e3779b9U; }

  /// Call once no other rank can still be working on this rank's buffers.
  [[nodiscard]] Outcome outcome();
  [[nodiscard]] const Copies& copies() const { return activity_.copies; }
  [[nodiscard]] const std::string& detail() const { return detail_; }

  /// The MPI asked the runtime about every buffer that the driver allocated.
  [[nodiscard]] bool witnessed() const { return memory_ != Memory::host && unquestioned_.empty(); }

 private:
  [[nodiscard]] Allocation allocation(Side side) const;
  int* take(Side side, std::size_t count);
  const int* download(std::size_t start, std::size_t count);
  void note_wrong(std::size_t index);

  /// Books what happened since the probe's own last copy to the MPI.
  void collect_observations();

  BufferPool& pool_;
  Memory memory_;
  Allocation device_memory_;
  std::size_t offset_;  ///< of a buffer in its allocation, in bytes
  std::span<int> received_;
  std::span<const int> staged_;   ///< the part of that which the staging buffer holds
  std::size_t filled_bytes_ = 0;  ///< of the latest buffer
  emulator::Activity activity_;
  std::map<Side, std::span<const int>> unquestioned_;
  std::string detail_;
};

}  // namespace gmd::probe
