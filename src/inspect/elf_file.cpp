#include "inspect/elf_file.h"

#include <gelf.h>

#include <cerrno>
#include <cstring>

#include "system/limits.h"

namespace gmd::inline inspect {
namespace {

constexpr std::size_t kAll = SIZE_MAX;

std::string_view until_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
  return hash;
}

bool is_defined(const Elf64_Sym& symbol) {
  return symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
}

}  // namespace

void ElfFile::Closer::operator()(Elf* elf) const { elf_end(elf); }

ElfFile::ElfFile(const OpenFile& file, const std::string& path) {
  elf_version(EV_CURRENT);
  errno = 0;
  elf_.reset(elf_begin(file.descriptor.get(), ELF_C_READ_MMAP, nullptr));
  GElf_Ehdr header{};
  if (!elf_ || gelf_getehdr(elf_.get(), &header) == nullptr) {
    throw_if_shortage(elf_ && elf_kind(elf_.get()) != ELF_K_ELF ? 0 : errno, path);
    return;
  }
  machine = header.e_machine;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    state = FileState::foreign;
    return;
  }
  std::size_t size = 0;
  const char* image = elf_rawfile(elf_.get(), &size);
  if (image == nullptr) throw_if_shortage(errno, path);
  if (image != nullptr) image_ = {image, size};
  elf_cntl(elf_.get(), ELF_C_FDDONE);
  if ((header.e_type == ET_DYN || header.e_type == ET_EXEC) && read_segments())
    state = FileState::ok;
}

bool ElfFile::read_segments() {
  std::size_t count = 0;
  if (elf_getphdrnum(elf_.get(), &count) != 0) return false;
  std::optional<GElf_Phdr> dynamic;
  for (std::size_t i = 0; i < count; ++i) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf_.get(), static_cast<int>(i), &segment) == nullptr) return false;
    if (segment.p_type == PT_INTERP) has_interpreter = true;
    if (segment.p_type == PT_DYNAMIC) dynamic = segment;
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_offset > image_.size() || segment.p_filesz > image_.size() - segment.p_offset)
      return false;
    segments_.push_back(segment);
  }
  if (segments_.empty()) return false;
  return !dynamic ||
         read_dynamic(table<Elf64_Dyn>(dynamic->p_vaddr, dynamic->p_filesz / sizeof(Elf64_Dyn)));
}

bool ElfFile::read_dynamic(std::span<const Elf64_Dyn> entries) {
  entries = {entries.begin(), std::find_if(entries.begin(), entries.end(),
                                           [](auto& one) { return one.d_tag == DT_NULL; })};
  for (const Elf64_Dyn& entry : entries) tags_[entry.d_tag] = entry.d_un.d_val;
  names_ = bytes_at(tag(DT_STRTAB), tag(DT_STRSZ));
  if (names_.empty()) return false;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) needed.push_back(name_at(entry.d_un.d_val));
    if (entry.d_tag == DT_SONAME) soname = name_at(entry.d_un.d_val);
    if (entry.d_tag == DT_RPATH) rpath = name_at(entry.d_un.d_val);
    if (entry.d_tag == DT_RUNPATH) runpath = name_at(entry.d_un.d_val);
  }
  if (runpath) rpath = {};
  skips_default_paths = (tag(DT_FLAGS_1) & DF_1_NODEFLIB) != 0;
  if (const auto header = table<std::uint32_t>(tag(DT_GNU_HASH), 4); header.size() == 4) {
    const std::uint64_t start = tag(DT_GNU_HASH) + 16 + std::uint64_t{8} * header[2];
    first_hashed_ = header[1];
    buckets_ = table<std::uint32_t>(start, header[0]);
    chains_ = table<std::uint32_t>(start + buckets_.size_bytes(), kAll);
  }
  symbols_ = table<Elf64_Sym>(tag(DT_SYMTAB), kAll);
  return true;
}

std::span<const Elf64_Sym> ElfFile::all_symbols() const {
  return symbols_.first(std::min(symbols_.size(), count_symbols()));
}

/// Only the hash tables know how long the symbol table is.
std::size_t ElfFile::count_symbols() const {
  if (const auto header = table<std::uint32_t>(tag(DT_HASH), 2); header.size() == 2)
    return header[1];
  std::size_t last = buckets_.empty() ? 0 : *std::max_element(buckets_.begin(), buckets_.end());
  if (last == 0 || last < first_hashed_) {
    // Nothing is exported. Linkers put the names right after the symbols.
    return tag(DT_STRTAB) > tag(DT_SYMTAB) ? (tag(DT_STRTAB) - tag(DT_SYMTAB)) / sizeof(Elf64_Sym)
                                           : first_hashed_;
  }
  while (last - first_hashed_ < chains_.size() && (chains_[last - first_hashed_] & 1U) == 0) ++last;
  return last + 1;
}

std::uint64_t ElfFile::tag(std::int64_t which) const {
  const auto found = tags_.find(which);
  return found != tags_.end() ? found->second : 0;
}

std::string_view ElfFile::rest_at(std::uint64_t address) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t offset = address - segment.p_vaddr;
    if (address != 0 && offset < segment.p_filesz) {
      return image_.substr(segment.p_offset + offset, segment.p_filesz - offset);
    }
  }
  return {};
}

template <class Entry>
std::span<const Entry> ElfFile::table(std::uint64_t address, std::size_t count) const {
  const std::string_view bytes = rest_at(address);
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(Entry) != 0) return {};
  return {reinterpret_cast<const Entry*>(bytes.data()),
          std::min(count, bytes.size() / sizeof(Entry))};
}

std::string_view ElfFile::name_at(std::uint64_t offset) const {
  return offset < names_.size() ? until_nul(names_.substr(offset)) : "";
}

const Elf64_Sym* ElfFile::find(std::string_view name) const {
  const auto matches = [&](const Elf64_Sym& symbol) {
    return is_defined(symbol) && name_at(symbol.st_name) == name;
  };
  if (buckets_.empty()) {
    const auto all = all_symbols();
    const auto found = std::find_if(all.begin(), all.end(), matches);
    return found != all.end() ? &*found : nullptr;
  }
  const std::uint32_t hash = gnu_hash(name);
  for (std::size_t i = buckets_[hash % buckets_.size()];
       i >= first_hashed_ && i < symbols_.size() && i - first_hashed_ < chains_.size(); ++i) {
    const std::uint32_t entry = chains_[i - first_hashed_];
    if ((entry | 1U) == (hash | 1U) && matches(symbols_[i])) return &symbols_[i];
    if ((entry & 1U) != 0) break;
  }
  return nullptr;
}

std::vector<std::string_view> ElfFile::exported_variables() const {
  std::vector<std::string_view> names;
  for (const Elf64_Sym& symbol : all_symbols()) {
    if (is_defined(symbol) && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
      names.push_back(name_at(symbol.st_name));
  }
  return names;
}

std::vector<std::string_view> ElfFile::imports() const {
  std::vector<std::string_view> names;
  for (const Elf64_Sym& symbol : all_symbols()) {
    if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL) {
      names.push_back(name_at(symbol.st_name));
    }
  }
  return names;
}

std::vector<std::pair<std::string_view, std::string_view>> ElfFile::needed_versions() const {
  constexpr std::size_t kMost = 4096;
  std::vector<std::pair<std::string_view, std::string_view>> versions;
  for (std::uint64_t at = tag(DT_VERNEED); versions.size() < kMost;) {
    const auto file = table<Elf64_Verneed>(at, 1);
    if (file.empty()) break;
    for (std::uint64_t next = at + file[0].vn_aux; versions.size() < kMost;) {
      const auto version = table<Elf64_Vernaux>(next, 1);
      if (version.empty()) break;
      if ((version[0].vna_flags & VER_FLG_WEAK) == 0) {
        versions.emplace_back(name_at(file[0].vn_file), name_at(version[0].vna_name));
      }
      next = version[0].vna_next != 0 ? next + version[0].vna_next : 0;
    }
    at = file[0].vn_next != 0 ? at + file[0].vn_next : 0;
  }
  return versions;
}

std::vector<std::string_view> ElfFile::defined_versions() const {
  std::vector<std::string_view> versions;
  for (std::uint64_t at = tag(DT_VERDEF);;) {
    const auto version = table<Elf64_Verdef>(at, 1);
    if (version.empty()) return versions;
    for (const Elf64_Verdaux& name : table<Elf64_Verdaux>(at + version[0].vd_aux, 1)) {
      versions.push_back(name_at(name.vda_name));
    }
    at = version[0].vd_next != 0 ? at + version[0].vd_next : 0;
  }
}

std::string_view ElfFile::bytes_at(std::uint64_t address, std::size_t size) const {
  const std::string_view bytes = rest_at(address);
  return bytes.size() >= size ? bytes.substr(0, size) : "";
}

std::string_view ElfFile::string_at(std::uint64_t address) const {
  return until_nul(rest_at(address));
}

std::uint64_t ElfFile::pointer_at(std::uint64_t address) const {
  // Some linkers store the target in place; the others only in the relocation.
  const auto stored = table<std::uint64_t>(address, 1);
  if (!stored.empty() && stored[0] != 0) return stored[0];
  for (const Elf64_Rela& relocation :
       table<Elf64_Rela>(tag(DT_RELA), tag(DT_RELASZ) / sizeof(Elf64_Rela))) {
    if (relocation.r_offset == address) return static_cast<std::uint64_t>(relocation.r_addend);
  }
  return 0;
}

std::string_view ElfFile::constants() const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return image_;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) break;
    const char* name = elf_strptr(elf_.get(), names, header.sh_name);
    if (name != nullptr && std::string_view(name) == ".rodata")
      return bytes_at(header.sh_addr, header.sh_size);
  }
  return image_;
}

std::string_view ElfFile::constant_with(std::string_view part) const {
  return find_constant(part, [](std::string_view) { return true; });
}

std::string_view ElfFile::find_constant(std::string_view part,
                                        const std::function<bool(std::string_view)>& test) const {
  for (std::string_view data = constants(); !data.empty();) {
    const void* found = memmem(data.data(), data.size(), part.data(), part.size());
    if (found == nullptr) break;
    data.remove_prefix(
        data.rfind('\0', static_cast<std::size_t>(static_cast<const char*>(found) - data.data())) +
        1);
    const std::string_view text = until_nul(data);
    if (test(text)) return text;
    data.remove_prefix(text.size());
  }
  return {};
}

ElfCache::Entry ElfCache::open(const std::string& path) {
  const auto [known, is_new] = by_path_.try_emplace(path);
  Entry& entry = known->second;
  if (!is_new) return entry;
  const OpenFile file = files_.open(path);
  if (file.denied) {
    entry.state = FileState::unreadable;
  } else if (file.kind == FileKind::regular) {
    const ElfFile& elf = by_identity_.try_emplace(file.identity, file, path).first->second;
    entry = {elf.state, elf.state == FileState::ok ? &elf : nullptr};
  } else if (file.kind != FileKind::absent) {
    entry.state = FileState::damaged;
  }
  return entry;
}

std::string machine_name(int machine) {
  switch (machine) {
    case EM_X86_64: return "x86_64";
    case EM_AARCH64: return "aarch64";
    case EM_PPC64: return "ppc64le";
    default: return "machine " + std::to_string(machine);
  }
}

int host_machine() {
#if defined(__aarch64__)
  return EM_AARCH64;
#elif defined(__powerpc64__)
  return EM_PPC64;
#else
  return EM_X86_64;
#endif
}

}  // namespace gmd::inline inspect
