// A site's own signatures (ID.toml) and help pages (ID.md), laid over those that are compiled in.
#pragma once

#include "model/environment.h"
#include "report/help.h"
#include "triage/catalogue.h"

namespace gmd::inline cli {

class Site {
 public:
  /// Reads the directories of GPU_MPI_DOCTOR_SIGNATURES, then those given. Throws InputError.
  Site(const Words& directories, const Environment& environment);

  [[nodiscard]] Catalogue catalogue() const;

  /// Sorted by ID. They refer to this object's text.
  [[nodiscard]] std::vector<HelpPage> pages() const;
  [[nodiscard]] bool has_page(std::string_view id) const;

 private:
  struct File {
    std::string id;
    std::string path;
    std::string text;
  };

  std::vector<File> signatures_;
  std::vector<File> pages_;
};

/// The text of a file that the user named. Throws InputError.
std::string read_named_file(const std::string& path, std::size_t limit);

}  // namespace gmd::inline cli
