// The objects that the process has loaded. Nothing here loads one.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gmd::inline common {

/// The dynamic section of one object, as the loader left it.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& object);

  /// The symbols that it defines or needs.
  [[nodiscard]] std::span<const ElfW(Sym)> symbols() const;
  [[nodiscard]] const char* name_of(const ElfW(Sym) & symbol) const {
    return reinterpret_cast<const char*>(tag(DT_STRTAB)) + symbol.st_name;
  }

  struct Reference {
    const ElfW(Sym) * symbol;
    const std::uintptr_t* slot;  ///< where the loader puts the symbol's address
  };
  [[nodiscard]] std::vector<Reference> references() const;

  /// Its variables, segment by segment.
  [[nodiscard]] std::vector<std::span<const std::uintptr_t>> data() const;

  /// Changes a word of the object, even where that is read-only. False if the system forbids it.
  bool overwrite(const std::uintptr_t& word, std::uintptr_t value) const;

  std::string path;  ///< empty for the program
  std::uintptr_t base;

 private:
  [[nodiscard]] std::uintptr_t tag(ElfW(Sxword) wanted) const;
  [[nodiscard]] int protection_at(std::uintptr_t address) const;

  std::span<const ElfW(Phdr)> segments_;
  const ElfW(Dyn) * dynamic_ = nullptr;
};

std::vector<LoadedObject> loaded_objects();
std::vector<std::string> loaded_paths();

/// Changes whenever an object is loaded.
unsigned long long load_count();

/// The loaded object whose file name starts so, or null. It is never unloaded afterwards.
void* find_loaded(std::string_view start);

inline std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// A function that returns a status, and may be absent.
class Entry {
 public:
  Entry() = default;
  explicit Entry(void* address) : address_(address) {}
  Entry(void* library, const char* name) : address_(dlsym(library, name)) {}

  /// The arguments must have the parameters' exact types.
  template <class... Values>
  int status(Values... values) const {
    return address_ != nullptr ? reinterpret_cast<int (*)(Values...)>(address_)(values...) : -1;
  }

  template <class... Values>
  bool operator()(Values... values) const {
    return status(values...) == 0;
  }

 private:
  void* address_ = nullptr;
};

}  // namespace gmd::inline common
