// glibc's /etc/ld.so.cache, read directly: ldconfig may be absent, or of another architecture.
#pragma once

#include "system/file_system.h"

namespace gmd::inline inspect {

class LoaderCache {
 public:
  explicit LoaderCache(const FileSystem& files);

  /// The files listed under `name`, for every architecture, in the loader's order.
  [[nodiscard]] Words find(std::string_view name) const;

 private:
  std::string data_;  ///< from the header of the current format on
  std::size_t count_ = 0;
};

}  // namespace gmd::inline inspect
