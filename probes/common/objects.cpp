#include "common/objects.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace gmd::inline common {
namespace {

template <class Visit>
void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        return static_cast<int>((*static_cast<Visit*>(data))(*object));
      },
      &visit);
}

std::uintptr_t page_of(std::uintptr_t address) {
  return address - address % static_cast<std::uintptr_t>(getpagesize());
}

/// A GNU hash table has no count, but its last chain ends at the last symbol.
std::size_t count_hashed_symbols(const std::uint32_t* table) {
  const std::span buckets(table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table), table[0]);
  const std::uint32_t first = table[1];
  std::uint32_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
  if (last < first) return first;
  while ((buckets.data()[buckets.size() + last - first] & 1U) == 0) ++last;
  return last + 1;
}

}  // namespace

LoadedObject::LoadedObject(const dl_phdr_info& object)
    : path(object.dlpi_name),
      base(object.dlpi_addr),
      segments_(object.dlpi_phdr, object.dlpi_phnum) {
  for (const ElfW(Phdr) & segment : segments_) {
    // The loader has made its entries absolute, unless it could not write them.
    if (segment.p_type == PT_DYNAMIC && (segment.p_flags & PF_W) != 0)
      dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(base + segment.p_vaddr);
  }
}

std::uintptr_t LoadedObject::tag(ElfW(Sxword) wanted) const {
  for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == wanted) return entry->d_un.d_val;
  }
  return 0;
}

std::span<const ElfW(Sym)> LoadedObject::symbols() const {
  const auto* hashes = reinterpret_cast<const std::uint32_t*>(tag(DT_GNU_HASH));
  const auto* old_hashes = reinterpret_cast<const std::uint32_t*>(tag(DT_HASH));
  return {reinterpret_cast<const ElfW(Sym)*>(tag(DT_SYMTAB)),
          hashes != nullptr       ? count_hashed_symbols(hashes)
          : old_hashes != nullptr ? old_hashes[1]
                                  : 0};
}

std::vector<LoadedObject::Reference> LoadedObject::references() const {
  const auto table = [&](ElfW(Sxword) start, ElfW(Sxword) size, std::size_t without_symbol) {
    const std::span all(reinterpret_cast<const ElfW(Rela)*>(tag(start)),
                        tag(size) / sizeof(ElfW(Rela)));
    return all.subspan(std::min(all.size(), without_symbol));
  };
  const auto* all_symbols = reinterpret_cast<const ElfW(Sym)*>(tag(DT_SYMTAB));
  std::vector<Reference> found;
  for (const auto relocations :
       {table(DT_RELA, DT_RELASZ, tag(DT_RELACOUNT)), table(DT_JMPREL, DT_PLTRELSZ, 0)}) {
    for (const ElfW(Rela) & relocation : relocations) {
      const ElfW(Sym)& symbol = all_symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0)
        found.push_back({&symbol, reinterpret_cast<std::uintptr_t*>(base + relocation.r_offset)});
    }
  }
  return found;
}

std::vector<std::span<const std::uintptr_t>> LoadedObject::data() const {
  std::vector<std::span<const std::uintptr_t>> all;
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const std::uintptr_t start = (base + segment.p_vaddr) / sizeof base * sizeof base;
    all.emplace_back(reinterpret_cast<const std::uintptr_t*>(start), segment.p_memsz / sizeof base);
  }
  return all;
}

int LoadedObject::protection_at(std::uintptr_t address) const {
  int protection = PROT_READ;
  for (const ElfW(Phdr) & segment : segments_) {
    const std::uintptr_t start = base + segment.p_vaddr;
    const std::uintptr_t end = start + segment.p_memsz;
    if (segment.p_type == PT_GNU_RELRO && address >= page_of(start) && address < page_of(end))
      return PROT_READ;
    if (segment.p_type != PT_LOAD || address < start || address >= end) continue;
    if ((segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
    if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
  }
  return protection;
}

bool LoadedObject::overwrite(const std::uintptr_t& word, std::uintptr_t value) const {
  const auto address = reinterpret_cast<std::uintptr_t>(&word);
  const int protection = protection_at(address);
  const auto protect = [&](int as) {
    return (protection & PROT_WRITE) != 0 ||
           mprotect(reinterpret_cast<void*>(page_of(address)), 1, as) == 0;
  };
  if (!protect(protection | PROT_WRITE)) return false;
  *reinterpret_cast<std::uintptr_t*>(address) = value;
  return protect(protection);
}

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  for_each_object([&](const dl_phdr_info& object) {
    objects.emplace_back(object);
    return false;
  });
  return objects;
}

std::vector<std::string> loaded_paths() {
  std::vector<std::string> paths;
  for (LoadedObject& object : loaded_objects()) {
    if (!object.path.empty()) paths.push_back(std::move(object.path));
  }
  return paths;
}

unsigned long long load_count() {
  unsigned long long count = 0;
  for_each_object([&](const dl_phdr_info& object) {
    count = object.dlpi_adds;
    return true;
  });
  return count;
}

void* find_loaded(std::string_view start) {
  for (const std::string& path : loaded_paths()) {
    if (base_name(path).starts_with(start)) return dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
  return nullptr;
}

}  // namespace gmd::inline common
