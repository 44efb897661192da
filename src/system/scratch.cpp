#include "system/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "model/errors.h"

namespace gmd::inline system {

ScratchDirectory::ScratchDirectory(const std::string& parent) : path_(parent + "/gmd-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) path_.clear();
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

void remove_leftover(const std::string& path, std::time_t job_start) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
    return;
  // File times come from a coarser clock, which can lag.
  if (status.st_ctime >= job_start - 1) unlink(path.c_str());
}

void write_whole(const std::string& path, std::string_view content) {
  std::error_code ignored;
  // Renaming over a link, a pipe or /dev/stdout would replace it instead of writing through it.
  const auto status = std::filesystem::status(path, ignored);
  const bool direct = std::filesystem::exists(status) && !std::filesystem::is_regular_file(status);
  const std::string target =
      direct ? path : std::filesystem::weakly_canonical(path, ignored).string();
  const std::string partial = direct ? path : target + ".part" + std::to_string(getpid());
  std::ofstream out(partial, std::ios::binary);
  out << content;
  out.close();
  if (out && (direct || std::rename(partial.c_str(), target.c_str()) == 0)) return;
  const std::string reason = std::strerror(errno);
  if (!direct) unlink(partial.c_str());
  throw InputError("cannot write " + path + ": " + reason);
}

}  // namespace gmd::inline system
