#include "system/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "system/limits.h"

namespace gmd::inline system {
namespace {

/// Marks a path that lies outside the sysroot. It is also a true name for it.
constexpr std::string_view kHostRoot = "/proc/self/root";
constexpr int kMaxLinks = 40;

std::string read_link(const std::string& host_path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlink(host_path.c_str(), target.data(), target.size());
  return size > 0 ? std::string(target.data(), static_cast<std::size_t>(size)) : "";
}

/// Follows links as if `root` were "/": an absolute link must not lead out to the host's files.
std::string resolve_under(const std::string& root, const std::string& path) {
  Words pending = split(path, "/");
  std::reverse(pending.begin(), pending.end());
  std::string resolved;
  for (int links = 0; !pending.empty();) {
    const std::string part = std::move(pending.back());
    pending.pop_back();
    if (part == "..") resolved.erase(std::min(resolved.rfind('/'), resolved.size()));
    if (part == "." || part == "..") continue;
    const std::string next = resolved + '/' + part;
    const std::string target = read_link(root + next);
    if (target.empty()) {
      if (errno != EINVAL) return "";
      resolved = next;
      continue;
    }
    if (++links > kMaxLinks) return "";
    if (target.front() == '/') resolved.clear();
    const Words parts = split(target, "/");
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  }
  return resolved.empty() ? "/" : resolved;
}

FileKind kind_of(const struct stat& status) {
  if (S_ISREG(status.st_mode)) return FileKind::regular;
  return S_ISDIR(status.st_mode) ? FileKind::directory : FileKind::special;
}

}  // namespace

std::string normal_path(const std::string& path) {
  std::error_code ignored;
  std::string text = std::filesystem::absolute(path, ignored).lexically_normal();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

FileSystem::FileSystem(const std::string& sysroot) {
  if (!sysroot.empty() && normal_path(sysroot) != "/") sysroot_ = normal_path(sysroot);
}

std::string FileSystem::locate(const std::string& argument, const std::string& directories) const {
  std::string path = normal_path(argument);
  if (is_under(path, sysroot_)) {
    path = path == sysroot_ ? "/" : path.substr(sysroot_.size());
  } else if (has_sysroot() && !exists(path) && access(path.c_str(), F_OK) == 0) {
    path.insert(0, kHostRoot);
  }
  return contains(argument, "/") || exists(path) ? path : which(argument, directories);
}

std::string FileSystem::on_host(const std::string& path) const {
  if (sysroot_.empty() || is_under(path, kHostRoot)) return path;
  const std::string resolved = resolve_under(sysroot_, path);
  return resolved.empty() ? "" : sysroot_ + resolved;
}

std::string FileSystem::real_path(const std::string& path) const {
  if (path.empty()) return "";
  if (is_under(path, kHostRoot)) {
    const std::string resolved = resolve_under("", path.substr(kHostRoot.size()));
    return resolved.empty() ? "" : std::string(kHostRoot) + resolved;
  }
  return resolve_under(sysroot_, path.starts_with('/') ? path : normal_path(".") + '/' + path);
}

FileKind FileSystem::kind(const std::string& path) const {
  struct stat status{};
  if (stat(on_host(path).c_str(), &status) == 0) return kind_of(status);
  throw_if_shortage(errno, path);
  return FileKind::absent;
}

bool FileSystem::is_executable(const std::string& path) const {
  return access(on_host(path).c_str(), X_OK) == 0 && is_file(path);
}

bool FileSystem::can_read_and_write(const std::string& path) const {
  return access(on_host(path).c_str(), R_OK | W_OK) == 0;
}

std::string FileSystem::writable_by_others(const std::string& path) const {
  const std::string real = real_path(path);
  for (std::string place = real; place.size() > 1; place = parent_of(place)) {
    struct stat status{};
    if (stat(on_host(place).c_str(), &status) != 0) return place;
    // In a sticky directory, others can add files but not replace them.
    const bool guarded =
        (status.st_mode & S_ISVTX) != 0 && place != real && place != parent_of(real);
    const bool shared = (status.st_mode & S_IWOTH) != 0 ||
                        ((status.st_mode & S_IWGRP) != 0 && status.st_gid != getegid());
    if ((shared && !guarded) || (status.st_uid != 0 && status.st_uid != geteuid())) return place;
  }
  return "";
}

OpenFile FileSystem::open(const std::string& path) const {
  OpenFile file;
  Descriptor descriptor(
      ::open(on_host(path).c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) {
    throw_if_shortage(errno, path);
    file.denied = errno == EACCES;
    return file;
  }
  file.kind = kind_of(status);
  file.identity = {status.st_dev, status.st_ino};
  file.size = static_cast<std::size_t>(status.st_size);
  if (file.kind == FileKind::regular) file.descriptor = std::move(descriptor);
  return file;
}

FileText FileSystem::read(const std::string& path, std::size_t limit) const {
  const OpenFile file = open(path);
  if (file.denied) return {std::nullopt, "cannot be read: permission denied", true};
  if (file.kind == FileKind::absent) return {};
  if (file.kind != FileKind::regular) return {std::nullopt, "is not a regular file"};
  std::string text;
  text.reserve(file.size <= limit ? file.size : 0);
  std::array<char, 16384> block{};
  // Files in /proc and /sys do not know their size.
  while (std::max(file.size, text.size()) <= limit) {
    const ssize_t size = ::read(file.descriptor.get(), block.data(), block.size());
    if (size == 0) return {std::move(text), ""};
    if (size < 0) return {std::nullopt, "cannot be read"};
    text.append(block.data(), static_cast<std::size_t>(size));
  }
  return {std::nullopt, "is larger than " + format_bytes(limit)};
}

Words FileSystem::list(const std::string& directory) const {
  Words names;
  DIR* stream = opendir(on_host(directory).c_str());
  if (stream == nullptr) {
    throw_if_shortage(errno, directory);
    return names;
  }
  while (const dirent* entry = readdir(stream)) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != "..") names.emplace_back(name);
  }
  closedir(stream);
  std::sort(names.begin(), names.end());
  return names;
}

std::string FileSystem::link_target(const std::string& path) const {
  const std::string directory = on_host(parent_of(path));
  return directory.empty() ? "" : read_link(directory + '/' + std::string(file_name(path)));
}

std::string FileSystem::which(const std::string& name, const std::string& directories) const {
  if (contains(name, "/")) return is_executable(name) ? normal_path(name) : "";
  for (const std::string& directory : split(directories, ":")) {
    const std::string path = directory + '/' + name;
    if (is_executable(path)) return normal_path(path);
  }
  return "";
}

}  // namespace gmd::inline system
