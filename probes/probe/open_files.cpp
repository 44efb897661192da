#include "probe/open_files.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "probe/records.h"

namespace gmd::probe {

void report_rdma_devices() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const std::string target = std::filesystem::read_symlink(entry.path(), ignored);
    for (const char* device : {"/dev/infiniband/uverbs", "/dev/gdrdrv", "/dev/cxi", "/dev/hfi1"}) {
      if (target.starts_with(device)) return emit(record::Rdma{target});
    }
  }
}

ScratchFile::ScratchFile() {
  const char* preferred = std::getenv("TMPDIR");
  for (const char* directory : {preferred != nullptr ? preferred : "/tmp", "/tmp"}) {
    path_ = std::string(directory) + "/gpu-mpi-doctor-XXXXXX";
    descriptor_ = mkstemp(path_.data());
    if (descriptor_ < 0) continue;
    emit(record::Scratch{path_});
    return;
  }
  throw std::runtime_error("no temporary file can be made");
}

ScratchFile::~ScratchFile() {
  close(descriptor_);
  unlink(path_.c_str());
}

void ScratchFile::read(void* to, std::size_t bytes) const {
  if (pread(descriptor_, to, bytes, 0) < 0)
    throw std::runtime_error("the written file cannot be read");
}

}  // namespace gmd::probe
