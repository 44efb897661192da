// Read-only access to the files of this machine, or of another one under a sysroot.
#pragma once

#include <cstdint>

#include "model/text.h"
#include "system/descriptor.h"

namespace gmd::inline system {

enum class FileKind : std::uint8_t { absent, regular, directory, special };

struct OpenFile {
  Descriptor descriptor;  ///< open only for a regular file
  FileKind kind = FileKind::absent;
  bool denied = false;
  std::pair<std::uint64_t, std::uint64_t> identity;  ///< device and inode
  std::size_t size = 0;
};

struct FileText {
  std::optional<std::string> text;
  std::string problem;  ///< why a file that exists gave no text
  bool denied = false;
};

/// Paths are those of the examined machine. No call can block on a FIFO or read without limit.
/// Each throws Shortage where the fault is not the file's.
class FileSystem {
 public:
  static constexpr std::size_t kMaxText = std::size_t{4} << 20;

  explicit FileSystem(const std::string& sysroot = "");

  [[nodiscard]] bool has_sysroot() const { return !sysroot_.empty(); }

  /// The absolute path of something that the user named, inside or outside the sysroot. A bare
  /// name that is not in the working directory is sought as a program in `directories`.
  [[nodiscard]] std::string locate(const std::string& argument,
                                   const std::string& directories) const;

  [[nodiscard]] FileKind kind(const std::string& path) const;
  [[nodiscard]] bool exists(const std::string& path) const {
    return kind(path) != FileKind::absent;
  }
  [[nodiscard]] bool is_file(const std::string& path) const {
    return kind(path) == FileKind::regular;
  }
  [[nodiscard]] bool is_directory(const std::string& path) const {
    return kind(path) == FileKind::directory;
  }
  [[nodiscard]] bool is_executable(const std::string& path) const;
  [[nodiscard]] bool can_read_and_write(const std::string& path) const;

  /// The nearest of `path` and its directories in which a user other than this one and root can
  /// replace files. Empty if there is none.
  [[nodiscard]] std::string writable_by_others(const std::string& path) const;

  [[nodiscard]] OpenFile open(const std::string& path) const;
  [[nodiscard]] FileText read(const std::string& path, std::size_t limit = kMaxText) const;

  /// Empty when the file cannot be read.
  [[nodiscard]] std::string text(const std::string& path) const {
    return read(path).text.value_or("");
  }

  /// Sorted names.
  [[nodiscard]] Words list(const std::string& directory) const;

  /// Where a link points, as written. Empty for anything else.
  [[nodiscard]] std::string link_target(const std::string& path) const;

  /// With every link followed. Empty when the path leads nowhere.
  [[nodiscard]] std::string real_path(const std::string& path) const;

  /// The first executable called `name` in a colon-separated list of directories, or empty.
  [[nodiscard]] std::string which(const std::string& name, const std::string& directories) const;

 private:
  [[nodiscard]] std::string on_host(const std::string& path) const;

  std::string sysroot_;
};

/// Absolute, without "." and "..", and without following links.
std::string normal_path(const std::string& path);

}  // namespace gmd::inline system
