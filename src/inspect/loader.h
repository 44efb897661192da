// glibc's dynamic loader, replayed on files: which library each name would become, and why.
#pragma once

#include "inspect/elf_file.h"
#include "inspect/loader_cache.h"
#include "model/environment.h"

namespace gmd::inline inspect {

/// What every simulated process of one machine shares.
class Machine {
 public:
  explicit Machine(const FileSystem& file_system) : files(file_system), elf(file_system) {}

  const LoaderCache& cache();

  /// Where to look for libraries in `directory`: its glibc-hwcaps levels, then itself. Empty if
  /// it does not exist, so a long search path costs one look at each missing directory.
  const Words& places_in(const std::string& directory, int machine);

  /// Spares a look-up of every library in every directory of a long LD_LIBRARY_PATH.
  bool may_hold(const std::string& place, const std::string& name);

  const FileSystem& files;
  ElfCache elf;

 private:
  std::optional<LoaderCache> cache_;
  std::map<std::string, Words> places_;

  struct Listing {
    int look_ups = 0;
    Words names;
  };
  std::map<std::string, Listing> listings_;
};

/// One process.
class Loader {
 public:
  static constexpr std::size_t kMaxLibraries = 2000;

  Loader(Machine& machine, const Environment& environment, int architecture);

  /// Starts the process from an executable, or from nothing if `program` is empty. Loads
  /// LD_PRELOAD and /etc/ld.so.preload. Returns the program's position.
  int start(const std::string& program);

  /// As dlopen(name) called by `caller`, with all that it needs.
  int open(const std::string& name, int caller, Via via = Via::given);

  /// Fills in `unresolved` for a library, against its own dependencies and those of `globals`.
  void check_symbols(int index, const std::vector<int>& globals);

  /// Null unless the library is sound.
  [[nodiscard]] const ElfFile* file(int index) const;
  [[nodiscard]] Library& library(int index) {
    return libraries_.at(static_cast<std::size_t>(index));
  }
  [[nodiscard]] const Libraries& libraries() const { return libraries_; }
  [[nodiscard]] Machine& machine() const { return machine_; }

  /// The first loaded library whose file name starts so, or kNoLibrary.
  [[nodiscard]] int find_loaded(std::string_view start) const;

 private:
  using SearchPath = std::vector<std::pair<Via, std::string>>;

  int load(const std::string& name, int parent, Via via);
  void load_dependencies();
  [[nodiscard]] SearchPath search_path(int parent) const;
  void search(Library& library);
  bool try_file(Library& library, const std::string& path, Via via);
  [[nodiscard]] std::string expand(std::string_view text, int owner) const;

  Machine& machine_;
  std::string library_path_;
  std::string preload_;
  int architecture_;
  int program_ = kNoLibrary;
  std::string program_directory_;
  Libraries libraries_;
  std::vector<const ElfFile*> files_;
  std::map<std::string, int, std::less<>> by_name_;
  std::vector<int> opened_;   ///< by dlopen
  std::size_t expanded_ = 0;  ///< libraries before this have their dependencies
};

/// "x86_64-linux-gnu", as Debian names its directories.
std::string multiarch_name(int machine);

}  // namespace gmd::inline inspect
