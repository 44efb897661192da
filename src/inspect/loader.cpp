#include "inspect/loader.h"

#include "model/errors.h"
#include "rules/names.h"

namespace gmd::inline inspect {
namespace {

constexpr std::size_t kMaxUnresolved = 8;

/// The levels that this CPU supports, best first. Another architecture's CPU is not known.
Words hardware_levels([[maybe_unused]] int machine) {
  Words levels;
#if defined(__x86_64__)
  if (machine != EM_X86_64) return levels;
  if (__builtin_cpu_supports("avx512vl")) levels.emplace_back("x86-64-v4");
  if (__builtin_cpu_supports("avx2")) levels.emplace_back("x86-64-v3");
  if (__builtin_cpu_supports("sse4.2")) levels.emplace_back("x86-64-v2");
#endif
  return levels;
}

}  // namespace

std::string multiarch_name(int machine) {
  return (machine == EM_PPC64 ? "powerpc64le" : machine_name(machine)) + "-linux-gnu";
}

const LoaderCache& Machine::cache() {
  if (!cache_) cache_.emplace(files);
  return *cache_;
}

const Words& Machine::places_in(const std::string& directory, int machine) {
  const auto [entry, is_new] = places_.try_emplace(directory);
  Words& places = entry->second;
  if (!is_new || !files.is_directory(directory)) return places;
  if (const std::string variants = directory + "/glibc-hwcaps/"; files.is_directory(variants)) {
    for (const std::string& level : hardware_levels(machine)) places.push_back(variants + level);
  }
  // ".." after a link leads elsewhere than it reads, so only then is the file system asked.
  places.push_back(contains(directory, "..") ? files.real_path(directory) : normal_path(directory));
  return places;
}

bool Machine::may_hold(const std::string& place, const std::string& name) {
  // A listing costs about as much as this many look-ups.
  constexpr int kLookUpsBeforeListing = 3;
  Listing& listing = listings_[place];
  if (++listing.look_ups == kLookUpsBeforeListing) listing.names = files.list(place);
  // A directory that cannot be listed may still be entered.
  return listing.names.empty() ||
         std::binary_search(listing.names.begin(), listing.names.end(), name);
}

Loader::Loader(Machine& machine, const Environment& environment, int architecture)
    : machine_(machine),
      library_path_(environment.get("LD_LIBRARY_PATH")),
      preload_(environment.get("LD_PRELOAD")),
      architecture_(architecture) {}

int Loader::start(const std::string& program) {
  if (!program.empty()) {
    program_directory_ = parent_of(machine_.files.real_path(program));
    program_ = load(program, kNoLibrary, Via::given);
    library(program_).role = Role::program;
  }
  for (const std::string& name :
       split(preload_ + ' ' + machine_.files.text("/etc/ld.so.preload"), " :\t\n")) {
    const int index = load(expand(name, program_), program_, Via::preload);
    library(index).via = Via::preload;
  }
  load_dependencies();
  return program_;
}

int Loader::open(const std::string& name, int caller, Via via) {
  const std::size_t before = libraries_.size();
  const int index = load(name, caller, via);
  if (libraries_.size() > before) opened_.push_back(index);
  load_dependencies();
  return index;
}

void Loader::load_dependencies() {
  for (; expanded_ < libraries_.size(); ++expanded_) {
    const ElfFile* elf = files_[expanded_];
    if (elf == nullptr) continue;
    const auto parent = static_cast<int>(expanded_);
    for (const std::string_view name : elf->needed) {
      const int needed = load(expand(name, parent), parent, Via::given);
      library(parent).needs.push_back(needed);
    }
  }
}

int Loader::load(const std::string& name, int parent, Via via) {
  const auto known = by_name_.find(name);
  if (known != by_name_.end() && library(known->second).found()) return known->second;
  Library wanted{.name = name, .role = role_of(name), .via = via, .parent = parent};
  if (!contains(name, "/")) {
    search(wanted);
  } else if (!try_file(wanted, name, via)) {
    wanted.state = machine_.elf.open(name).state == FileState::ok ? FileState::foreign
                                                                  : machine_.elf.open(name).state;
    if (wanted.state != FileState::missing) wanted.path = name;
  }
  // A name that one library could not find, another may, so it was sought again.
  if (!wanted.found() && known != by_name_.end()) return known->second;
  const ElfFile* elf = wanted.found() ? machine_.elf.get(wanted.path) : nullptr;
  const auto same = std::find(files_.begin(), files_.end(), elf);
  if (elf != nullptr && same != files_.end())
    return by_name_[name] = static_cast<int>(same - files_.begin());

  if (libraries_.size() == kMaxLibraries) {
    throw InputError("more than " + std::to_string(kMaxLibraries) + " libraries would be loaded");
  }
  const auto index = static_cast<int>(libraries_.size());
  by_name_[name] = index;
  if (elf != nullptr && !elf->soname.empty()) {
    const auto [entry, is_new] = by_name_.try_emplace(std::string(elf->soname), index);
    if (!is_new && entry->second != index && !library(entry->second).found()) entry->second = index;
  }
  libraries_.push_back(std::move(wanted));
  files_.push_back(elf);
  return index;
}

Loader::SearchPath Loader::search_path(int parent) const {
  SearchPath path;
  const auto add = [&](Via via, std::string_view list, const char* separators, int owner) {
    if (list.empty()) return;
    for (const std::string& entry : split(list, separators, true)) {
      path.emplace_back(via, entry.empty() ? "." : expand(entry, owner));
    }
  };
  const ElfFile* asking = file(parent);
  if (asking == nullptr || !asking->runpath) {
    std::vector<int> ancestors;
    // What dlopen loads does not inherit from its caller.
    for (int owner = parent; owner != kNoLibrary;
         owner = has(opened_, owner) ? kNoLibrary : at(libraries_, owner).parent)
      ancestors.push_back(owner);
    add_once(ancestors, program_);
    for (const int owner : ancestors) {
      const Via via = owner == program_ && owner != parent ? Via::program_rpath : Via::rpath;
      if (const ElfFile* elf = file(owner)) add(via, elf->rpath, ":", owner);
    }
  }
  add(Via::ld_library_path, library_path_, ":;", program_);
  if (asking != nullptr && asking->runpath) add(Via::runpath, *asking->runpath, ":", parent);
  if (asking != nullptr && asking->skips_default_paths) return path;
  path.emplace_back(Via::cache, "/etc/ld.so.cache");
  const std::string multiarch = multiarch_name(architecture_);
  add(Via::system,
      "/lib/" + multiarch + ":/usr/lib/" + multiarch + ":/lib64:/usr/lib64:/lib:/usr/lib", ":",
      parent);
  return path;
}

void Loader::search(Library& library) {
  const SearchPath path = search_path(library.parent);
  for (const auto& [via, directory] : path) {
    if (via == Via::cache) {
      for (const std::string& listed : machine_.cache().find(library.name)) {
        const bool usable = !contains(listed, "/glibc-hwcaps/") ||
                            has(hardware_levels(architecture_), file_name(parent_of(listed)));
        if (usable && try_file(library, listed, via)) return;
      }
      continue;
    }
    for (const std::string& place : machine_.places_in(directory, architecture_)) {
      if (via == Via::ld_library_path && !machine_.may_hold(place, library.name)) continue;
      if (try_file(library, place + '/' + library.name, via)) return;
    }
  }
  for (const auto& [via, directory] : path) {
    add_once(library.sought, (via == Via::cache ? directory : normal_path(directory)) + " (" +
                                 std::string(name_of(via)) + ")");
  }
}

/// The loader passes over files of another architecture and unreadable ones, but stops at a damaged
/// one.
bool Loader::try_file(Library& library, const std::string& path, Via via) {
  const ElfCache::Entry entry = machine_.elf.open(path);
  if (entry.state == FileState::missing) return false;
  if (entry.state == FileState::damaged ||
      (entry.file != nullptr && entry.file->machine == architecture_)) {
    library.path = path;
    library.state = entry.state;
    library.via = via;
    library.sought.clear();
    return true;
  }
  const bool unreadable = entry.state == FileState::unreadable;
  add_once(library.sought,
           path + (unreadable ? " (permission denied)" : " (another architecture)"));
  return false;
}

std::string Loader::expand(std::string_view text, int owner) const {
  std::string result(text);
  if (!contains(result, "$")) return result;
  const std::string origin =
      owner == program_ ? program_directory_ : parent_of(at(libraries_, owner).path);
  const std::string multiarch = "lib/" + multiarch_name(architecture_);
  const std::string lib =
      contains(result, "LIB") && machine_.files.is_directory("/usr/" + multiarch) ? multiarch
                                                                                  : "lib64";
  for (const auto& [name, value] : std::initializer_list<std::pair<std::string, std::string>>{
           {"ORIGIN", origin}, {"LIB", lib}, {"PLATFORM", machine_name(architecture_)}}) {
    result = replace_all(replace_all(result, "${" + name + "}", value), "$" + name, value);
  }
  return result;
}

void Loader::check_symbols(int index, const std::vector<int>& globals) {
  const ElfFile* elf = file(index);
  if (elf == nullptr) return;
  // A library also sees all that was opened in the same dlopen call.
  int root = index;
  while (library(root).parent != kNoLibrary && has(library(library(root).parent).needs, root))
    root = library(root).parent;
  std::vector<int> scope = closure(libraries_, root);
  std::vector<Backend> absent;
  for (const int member : scope) {
    const Library& needed = at(libraries_, member);
    if (needed.found()) continue;
    const auto backend = backend_of_library(needed.name);
    if (!backend) return;  // the missing file may define anything
    absent.push_back(*backend);
  }
  for (const int global : globals) {
    for (const int member : closure(libraries_, global)) add_once(scope, member);
  }
  std::vector<const ElfFile*> providers;
  for (const int member : scope) {
    if (file(member) != nullptr) providers.push_back(file(member));
  }
  Words& unresolved = library(index).unresolved;
  for (const auto& [name, version] : elf->needed_versions()) {
    const auto provider = by_name_.find(name);
    if (provider == by_name_.end() || file(provider->second) == nullptr) continue;
    const auto versions = file(provider->second)->defined_versions();
    if (!versions.empty() && !has(versions, version)) {
      unresolved.push_back("version " + std::string(version) + " of " + std::string(name));
    }
  }
  for (const std::string_view symbol : elf->imports()) {
    const auto provider = std::find_if(providers.begin(), providers.end(),
                                       [&](auto* one) { return one->defines(symbol); });
    if (provider != providers.end()) {
      std::rotate(providers.begin(), provider, provider + 1);  // the next is likely there too
    } else if (const auto backend = backend_of_symbol(symbol); !backend || !has(absent, *backend)) {
      unresolved.emplace_back(symbol);
    }
    if (unresolved.size() >= kMaxUnresolved) break;
  }
}

const ElfFile* Loader::file(int index) const {
  return index == kNoLibrary ? nullptr : files_.at(static_cast<std::size_t>(index));
}

int Loader::find_loaded(std::string_view start) const {
  for (int index = 0; const Library& one : libraries_) {
    if (one.found() && file_name(one.name).starts_with(start)) return index;
    ++index;
  }
  return kNoLibrary;
}

}  // namespace gmd::inline inspect
