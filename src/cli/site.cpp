#include "cli/site.h"

#include <filesystem>

#include "model/errors.h"
#include "system/file_system.h"

namespace gmd::inline cli {
namespace {

constexpr std::size_t kLargestSiteFile = kMiB;

/// Sorted. A directory that cannot be read must not pass for an empty one.
std::vector<std::filesystem::path> files_in(const std::string& directory) {
  std::error_code error;
  const std::filesystem::directory_iterator entries(directory, error);
  if (error)
    throw InputError("cannot read the signatures in " + directory + ": " + error.message());
  std::vector<std::filesystem::path> paths(begin(entries), end(entries));
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

Site::Site(const Words& directories, const Environment& environment) {
  Words all = split(environment.get("GPU_MPI_DOCTOR_SIGNATURES"), ":");
  append(all, directories);
  for (const std::string& directory : all) {
    for (const std::filesystem::path& path : files_in(directory)) {
      const bool is_page = path.extension() == ".md";
      if (path.filename().string().starts_with('.') || (!is_page && path.extension() != ".toml"))
        continue;
      (is_page ? pages_ : signatures_)
          .push_back({path.stem(), path, read_named_file(path, kLargestSiteFile)});
    }
  }
}

Catalogue Site::catalogue() const {
  std::vector<SignatureFile> files;
  for (const File& file : signatures_) files.push_back({file.id, file.text, file.path});
  return load_catalogue(files);
}

std::vector<HelpPage> Site::pages() const {
  std::map<std::string_view, std::string_view> by_id;
  for (const HelpPage& page : help_pages()) by_id[page.id] = page.markdown;
  for (const File& file : pages_) by_id[file.id] = file.text;
  std::vector<HelpPage> pages;
  for (const auto& [id, markdown] : by_id) pages.push_back({id, markdown});
  return pages;
}

bool Site::has_page(std::string_view id) const {
  const std::vector<HelpPage> all = pages();
  return std::any_of(all.begin(), all.end(), [&](const HelpPage& page) { return page.id == id; });
}

std::string read_named_file(const std::string& path, std::size_t limit) {
  FileText file = FileSystem().read(path, limit);
  if (!file.text)
    throw InputError(path + ' ' + (file.problem.empty() ? "does not exist" : file.problem));
  return std::move(*file.text);
}

}  // namespace gmd::inline cli
