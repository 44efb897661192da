// Temporary files, the tool's own and those that a failed job leaves.
#pragma once

#include <ctime>
#include <string>

namespace gmd::inline system {

/// A private directory that goes with all that is in it.
class ScratchDirectory {
 public:
  /// Its path is empty if none can be made under `parent`.
  explicit ScratchDirectory(const std::string& parent);
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Removes a regular file of this user's, unless it is older than the job that reported it.
void remove_leftover(const std::string& path, std::time_t job_start);

/// Replaces `path` in one step, so that a reader never sees half of it. Throws InputError.
void write_whole(const std::string& path, std::string_view content);

}  // namespace gmd::inline system
