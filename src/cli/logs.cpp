#include "cli/logs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "cli/console.h"
#include "model/errors.h"
#include "system/descriptor.h"

namespace gmd::inline cli {
namespace {

/// Small enough to stay in the processor's cache between the passes over it.
constexpr std::size_t kPiece = 128 * kKiB;

[[noreturn]] void cannot_read(const std::string& name) {
  throw InputError("cannot read " + name + ": " + std::strerror(errno));
}

/// Such a file would match nothing, which looks like an answer.
void refuse_compressed(std::string_view start, const std::string& name) {
  if (starts_with_any(start, {"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh9", "PK\3\4"}))
    throw InputError(name + " is compressed. Unpack it into a pipe, as with zcat");
}

void scan_log(int descriptor, const std::string& name, Scanner& scanner) {
  struct stat status{};
  const bool is_device =
      fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode) && isatty(descriptor) == 0;
  std::string piece(kPiece, '\0');
  scanner.start_file(name);
  for (bool at_start = true;; at_start = false) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, piece.data(), piece.size()));
    if (size < 0) cannot_read(name);
    if (size == 0) break;
    const std::string_view text(piece.data(), static_cast<std::size_t>(size));
    if (is_device) throw InputError(name + " is a device, not a log");
    if (at_start) refuse_compressed(text, name);
    scanner.feed(text);
  }
  scanner.end_file();
}

}  // namespace

void scan_logs(const Words& paths, Scanner& scanner) {
  for (const std::string& path : paths.empty() ? Words{"-"} : paths) {
    if (path == "-") {
      if (isatty(STDIN_FILENO) != 0) log_message("paste the job's output, then press Ctrl-D");
      scan_log(STDIN_FILENO, "stdin", scanner);
      continue;
    }
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) cannot_read(path);
    scan_log(file.get(), path, scanner);
  }
}

}  // namespace gmd::inline cli
