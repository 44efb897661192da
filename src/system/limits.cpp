#include "system/limits.h"

#include <sys/resource.h>

#include <cerrno>
#include <cstring>

#include "model/errors.h"

namespace gmd::inline system {

std::vector<ProcessLimit> notable_limits() {
  std::vector<ProcessLimit> limits;
  for (const auto& [resource, number] : {std::pair(Resource::address_space, RLIMIT_AS),
                                         {Resource::data, RLIMIT_DATA},
                                         {Resource::file_size, RLIMIT_FSIZE},
                                         {Resource::open_files, RLIMIT_NOFILE},
                                         {Resource::processes, RLIMIT_NPROC}}) {
    rlimit set{};
    if (getrlimit(number, &set) != 0 || set.rlim_cur == RLIM_INFINITY) continue;
    const ProcessLimit limit{resource, set.rlim_cur};
    if (limit.is_tight() || resource == Resource::address_space) limits.push_back(limit);
  }
  return limits;
}

std::string mention_limits() {
  Words texts;
  for (const ProcessLimit& limit : notable_limits()) texts.push_back(limit.text());
  return texts.empty() ? "" : " (" + join(texts, ", ") + "; raise that, or use another node)";
}

void throw_if_shortage(int error, const std::string& path) {
  if (has(std::array{ENOMEM, EMFILE, ENFILE, EAGAIN, EIO}, error))
    throw Shortage("cannot read " + path + ": " + std::strerror(error));
}

}  // namespace gmd::inline system
