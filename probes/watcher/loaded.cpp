#include "watcher/loaded.h"

namespace gmd::watcher {

void* find_next(const char* name) {
  if (void* found = dlsym(RTLD_NEXT, name)) return found;
  // Python loads an MPI into a scope of its own, where RTLD_NEXT does not look.
  void* found = nullptr;
  for (const std::string& path : loaded_paths()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    found = dlsym(library, name);
    if (found != nullptr && !is_in_watcher(found)) break;
    found = nullptr;
    dlclose(library);
  }
  dlerror();
  return found;
}

void clear_weak_references() {
  for (const LoadedObject& object : loaded_objects()) {
    for (const auto [symbol, slot] : object.references()) {
      const char* name = object.name_of(*symbol);
      if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && std::string_view(name).find("MPI") <= 1 &&
          is_in_watcher(reinterpret_cast<void*>(*slot)) && find_next(name) == nullptr)
        object.overwrite(*slot, 0);
    }
  }
}

bool is_in_watcher(const void* address) {
  Dl_info self{};
  Dl_info other{};
  return dladdr(reinterpret_cast<void*>(&is_in_watcher), &self) != 0 &&
         dladdr(address, &other) != 0 && self.dli_fbase == other.dli_fbase;
}

}  // namespace gmd::watcher
