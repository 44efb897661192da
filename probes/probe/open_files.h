// The files that a rank holds: those to clean up after a crash, and those that reveal an RDMA
// route.
#pragma once

#include <string>

namespace gmd::probe {

/// Reports an RDMA or gdrcopy device that the MPI holds open.
void report_rdma_devices();

class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

  /// A short file leaves the rest of `to` as it was.
  void read(void* to, std::size_t bytes) const;

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace gmd::probe
