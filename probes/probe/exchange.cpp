#include "probe/exchange.h"

#include <sys/mman.h>

#include <bit>

#include "probe/guard.h"

namespace gmd::probe {

constexpr std::align_val_t kHugePage{2 * kMiB};

namespace {

/// In these two operations only the origin has the step's memory.
Memory memory_of_buffers(const Step& step) {
  return step.memory != Memory::device ? step.memory
                                       : pick(step.operation,
                                              {{Operation::put_to_host, Memory::device_to_host},
                                               {Operation::get_from_host, Memory::host_to_device}},
                                              step.memory);
}

}  // namespace

void* BufferPool::allocate(Allocation allocation, std::size_t bytes) {
  if (allocation == Allocation::host) {
    void* address = ::operator new(bytes, kHugePage);
    madvise(address, bytes, MADV_HUGEPAGE);
    return address;
  }
  return allocation == Allocation::exposed ? allocate_exposed(*device_, bytes)
                                           : device_->allocate(allocation, bytes);
}

int* BufferPool::get(Allocation allocation, Side side, std::size_t count) {
  Buffer& buffer = current_[{allocation, side}];
  if (buffer.count < count) {
    // Untouched pages cost nothing, and each new buffer costs page faults.
    count = std::max(count, 8 * kMiB / sizeof(int));
    const std::size_t bytes = count * sizeof(int);
    buffer = {allocation, allocate(allocation, bytes), count};
    if (allocation != Allocation::host) allocated_.push_back(buffer);
    if (has(std::array{Allocation::device, Allocation::pool, Allocation::vmm}, allocation))
      watch_device_range(buffer.address, bytes);
  }
  return static_cast<int*>(buffer.address);
}

void BufferPool::retire() {
  std::erase_if(current_, [](const auto& entry) { return entry.first.first != Allocation::host; });
}

void BufferPool::release_all() {
  retire();
  while (!allocated_.empty()) {
    const Buffer buffer = allocated_.back();
    allocated_.pop_back();
    device_->release(buffer.allocation, buffer.address);
  }
}

Exchange::Exchange(BufferPool& pool, const Step& step, int ranks, Allocation device_memory)
    : pattern{static_cast<std::uint32_t>(index_of(step) + 1) * 0xc2b2ae35U,
              1 + static_cast<unsigned>(std::bit_width(static_cast<unsigned>(ranks)))},
      pool_(pool),
      memory_(memory_of_buffers(step)),
      device_memory_(device_memory),
      // Sends take bytes, but a collective's ints must be aligned as ints.
      offset_(step.memory != Memory::unaligned    ? 0
              : is_point_to_point(step.operation) ? 4099
                                                  : 4100) {
  take_observations();
}

Allocation Exchange::allocation(Side side) const {
  switch (memory_) {
    case Memory::host: return Allocation::host;
    case Memory::managed: return Allocation::managed;
    case Memory::pinned: return Allocation::pinned;
    case Memory::pool: return Allocation::pool;
    case Memory::vmm: return Allocation::vmm;
    case Memory::host_to_device: return side == Side::send ? Allocation::host : device_memory_;
    case Memory::device_to_host: return side == Side::send ? device_memory_ : Allocation::host;
    default: return device_memory_;
  }
}

int* Exchange::take(Side side, std::size_t count) {
  collect_observations();
  auto* base = reinterpret_cast<char*>(pool_.get(allocation(side), side, count + offset_));
  auto* buffer = reinterpret_cast<int*>(base + offset_);
  if (side == Side::receive) received_ = {buffer, count};
  if (allocation(side) != Allocation::host) unquestioned_[side] = {buffer, count};
  filled_bytes_ = count * sizeof(int);
  staged_ = {};
  return buffer;
}

const int* Exchange::download(std::size_t start, std::size_t count) {
  const int* wanted = received_.data() + start;
  if (allocation(Side::receive) == Allocation::host) return wanted;
  if (staged_.empty()) collect_observations();
  if (staged_.empty() || wanted + count > staged_.data() + staged_.size()) {
    staged_ = {wanted, std::min(kPiece, received_.size() - start)};
    pool_.device().copy(pool_.staging.data(), wanted, staged_.size_bytes());
  }
  return pool_.staging.data() + (wanted - staged_.data());
}

void Exchange::note_wrong(std::size_t index) {
  if (detail_.empty())
    detail_ = "wrong data from byte " + std::to_string(index * sizeof(int)) + " of " +
              std::to_string(filled_bytes_);
}

void Exchange::reallocate() {
  pool_.release_all();
  change_pattern();
}

void Exchange::collect_observations() {
  const auto [latest, questions] = take_observations();
  activity_.host_access = activity_.host_access || latest.host_access;
  if (!staged_.empty()) return;  // the copies since then are the probe's own
  for (const void* address : questions) {
    std::erase_if(unquestioned_, [&](const auto& entry) {
      const std::span<const int> buffer = entry.second;
      return address >= buffer.data() && address < buffer.data() + buffer.size();
    });
  }
  activity_.copies += latest.copies;
}

Outcome Exchange::outcome() {
  collect_observations();
  if (activity_.host_access) return Outcome::host_access;
  return detail_.empty() ? Outcome::ok : Outcome::wrong_data;
}

}  // namespace gmd::probe
