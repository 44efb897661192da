#include "system/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <csignal>
#include <cstring>
#include <random>

#include "model/errors.h"
#include "system/file_system.h"

namespace gmd::inline system {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

bool write_and_close(Descriptor file, std::string_view content) {
  while (file && !content.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(file.get(), content.data(), content.size()));
    if (size < 0) return false;
    content.remove_prefix(static_cast<std::size_t>(size));
  }
  return file && close(file.release()) == 0;  // network file systems report a full quota here
}

/// Where the group or the access list cannot be kept, only the owner keeps any rights.
void copy_permissions(const std::string& path, const struct stat& old, int to) {
  const bool same_group = fchown(to, old.st_uid, old.st_gid) == 0 ||
                          fchown(to, static_cast<uid_t>(-1), old.st_gid) == 0;
  std::string list(64 * 1024, '\0');
  const ssize_t size = getxattr(path.c_str(), kAccessList, list.data(), list.size());
  fremovexattr(to, kAccessList);  // the directory may have given it one
  const bool kept = same_group && (size < 0 || fsetxattr(to, kAccessList, list.data(),
                                                         static_cast<std::size_t>(size), 0) == 0);
  fchmod(to, old.st_mode & (kept ? 0777 : 0700));
}

/// Returns 0, or errno. `old` is null for a new file.
int write_and_rename(const std::string& path, const struct stat* old, std::string_view content) {
  std::random_device random;
  const std::string partial =
      parent_of(path) + "/.gpu-mpi-doctor-" + std::to_string(random()) + std::to_string(random());
  Descriptor file(
      open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old != nullptr ? 0600 : 0666));
  if (!file) return errno;
  if (old != nullptr) copy_permissions(path, *old, file.get());
  if (write_and_close(std::move(file), content) && rename(partial.c_str(), path.c_str()) == 0)
    return 0;
  const int error = errno;
  unlink(partial.c_str());
  return error;
}

}  // namespace

void replace_file(const std::string& path, std::string_view content) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  int error = exists || errno == ENOENT ? 0 : errno;
  if (exists && !S_ISREG(old.st_mode)) {
    if (!write_and_close(Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)), content))
      error = errno;
  } else if (error == 0) {
    // A signal would leave the partial file behind.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    error = exists ? write_and_rename(FileSystem().real_path(path), &old, content)
                   : write_and_rename(path, nullptr, content);
    sigprocmask(SIG_SETMASK, &before, nullptr);
  }
  if (error != 0) throw InputError("cannot write " + path + ": " + std::strerror(error));
}

}  // namespace gmd::inline system
