#include "inspect/loader_cache.h"

#include <cstring>

namespace gmd::inline inspect {
namespace {

constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
constexpr std::size_t kHeaderSize = 48;
constexpr std::size_t kEntrySize = 24;  // flags, name, path, kernel version, hardware capabilities

std::uint32_t word_at(const std::string& data, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, data.data() + offset, sizeof word);
  return word;
}

}  // namespace

LoaderCache::LoaderCache(const FileSystem& files) : data_(files.text("/etc/ld.so.cache")) {
  data_.erase(0, data_.find(kMagic));  // before glibc 2.32, an older format comes first
  if (data_.size() < kHeaderSize) return;
  count_ = std::min<std::size_t>(word_at(data_, kMagic.size()),
                                 (data_.size() - kHeaderSize) / kEntrySize);
}

Words LoaderCache::find(std::string_view name) const {
  Words paths;
  for (std::size_t i = 0; i < count_; ++i) {
    const std::size_t entry = kHeaderSize + i * kEntrySize;
    const std::size_t key = word_at(data_, entry + 4);
    const std::size_t path = word_at(data_, entry + 8);
    if (key + name.size() >= data_.size() || path >= data_.size()) continue;
    if (data_[key + name.size()] == '\0' && data_.compare(key, name.size(), name) == 0) {
      paths.emplace_back(data_.c_str() + path);
    }
  }
  return paths;
}

}  // namespace gmd::inline inspect
