// An ELF file as the loader sees it: through its program headers, so stripped files read the same.
#pragma once

#include <elf.h>

#include <map>
#include <memory>
#include <span>

#include "model/libraries.h"
#include "system/file_system.h"

struct Elf;

namespace gmd::inline inspect {

class ElfFile {
 public:
  /// Reads 64-bit little-endian files of any architecture. Others are `foreign`.
  ElfFile(const OpenFile& file, const std::string& path);

  FileState state = FileState::damaged;
  int machine = EM_NONE;
  std::string_view soname;
  std::string_view rpath;
  std::optional<std::string_view> runpath;
  std::vector<std::string_view> needed;
  bool has_interpreter = false;
  bool skips_default_paths = false;

  /// A dynamic symbol that this file defines, or null.
  [[nodiscard]] const Elf64_Sym* find(std::string_view name) const;
  [[nodiscard]] bool defines(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::vector<std::string_view> exported_variables() const;

  /// Undefined symbols, without the weak ones.
  [[nodiscard]] std::vector<std::string_view> imports() const;

  /// Pairs of a needed file and a symbol version that it must have.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::string_view>> needed_versions() const;
  [[nodiscard]] std::vector<std::string_view> defined_versions() const;

  /// Empty where the file does not hold them, as for zero-initialised data.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address, std::size_t size) const;
  [[nodiscard]] std::string_view string_at(std::uint64_t address) const;

  /// The address that a pointer variable holds after relocation.
  [[nodiscard]] std::uint64_t pointer_at(std::uint64_t address) const;

  /// The constant data, where strings are.
  [[nodiscard]] std::string_view constants() const;

  /// The whole NUL-terminated constant that contains `part`, or nothing.
  [[nodiscard]] std::string_view constant_with(std::string_view part) const;

  /// The first such constant that also passes `test`.
  [[nodiscard]] std::string_view find_constant(
      std::string_view part, const std::function<bool(std::string_view)>& test) const;

 private:
  struct Closer {
    void operator()(Elf* elf) const;
  };

  bool read_segments();
  bool read_dynamic(std::span<const Elf64_Dyn> entries);
  [[nodiscard]] std::span<const Elf64_Sym> all_symbols() const;
  [[nodiscard]] std::size_t count_symbols() const;
  [[nodiscard]] std::uint64_t tag(std::int64_t which) const;
  [[nodiscard]] std::string_view rest_at(std::uint64_t address) const;
  [[nodiscard]] std::string_view name_at(std::uint64_t offset) const;

  /// As many of the `count` entries as the file holds.
  template <class Entry>
  [[nodiscard]] std::span<const Entry> table(std::uint64_t address, std::size_t count) const;

  std::unique_ptr<Elf, Closer> elf_;
  std::string_view image_;
  std::vector<Elf64_Phdr> segments_;
  std::map<std::int64_t, std::uint64_t> tags_;
  std::string_view names_;
  std::span<const Elf64_Sym> symbols_;  ///< and whatever follows them; few files need counting
  std::span<const std::uint32_t> buckets_;
  std::span<const std::uint32_t> chains_;
  std::uint32_t first_hashed_ = 0;
};

/// Opens each file once, however many names and processes lead to it.
class ElfCache {
 public:
  struct Entry {
    FileState state = FileState::missing;
    const ElfFile* file = nullptr;  ///< null unless the state is ok
  };

  explicit ElfCache(const FileSystem& files) : files_(files) {}

  Entry open(const std::string& path);

  /// Null unless the file is sound.
  const ElfFile* get(const std::string& path) { return open(path).file; }

 private:
  const FileSystem& files_;
  std::map<std::string, Entry> by_path_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, ElfFile> by_identity_;
};

/// "x86_64", "aarch64", "ppc64le"
std::string machine_name(int machine);

/// The architecture that the tool itself runs on.
int host_machine();

}  // namespace gmd::inline inspect
