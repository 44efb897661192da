#include "inspect/find_mpi.h"

#include "model/errors.h"

namespace gmd::inline inspect {
namespace {

// clang-format off
constexpr auto kLibraryStems = std::to_array<std::string_view>({
    "libmpi", "libmpich", "libmpi_ibm", "libmpi_cray", "libmpi_gnu", "libmpi_nvidia", "libmpi_amd",
    "libmpi_intel", "libmpi_aocc", "libmpi_abi"});
constexpr auto kWrappers = std::to_array<const char*>({
    "mpicc", "mpicxx", "mpiicx", "mpirun", "mpiexec", "mpiexec.hydra", "mpicc.openmpi", "mpirun.openmpi"});
constexpr auto kPrefixVariables = std::to_array<const char*>({
    "CRAY_MPICH_DIR", "MPI_HOME", "MPI_ROOT", "I_MPI_ROOT", "HPCX_MPI_DIR", "MPICH_DIR", "CONDA_PREFIX"});
// clang-format on

/// The position of the file's stem in kLibraryStems. Cray adds a compiler version:
/// libmpi_gnu_123.so.
std::optional<std::size_t> stem_rank(std::string_view file) {
  if (!contains(file, ".so")) return std::nullopt;
  std::string_view stem = file.substr(0, file.find(".so"));
  stem = stem.substr(0, stem.find_last_not_of("_0123456789") + 1);
  const auto* found = std::find(kLibraryStems.begin(), kLibraryStems.end(), stem);
  if (found == kLibraryStems.end()) return std::nullopt;
  return static_cast<std::size_t>(found - kLibraryStems.begin());
}

bool belongs_to_openmpi(const ElfFile& elf) {
  return elf.defines("ompi_mpi_comm_world") ||
         std::any_of(elf.needed.begin(), elf.needed.end(), [](std::string_view name) {
           return starts_with_any(name, {"libopen-pal", "libopen-rte", "libopen_mpi", "libprrte"});
         });
}

/// Debian's alternatives can point lib/libmpi.so at another MPI than the tool at hand.
enum class Family : std::uint8_t { any, openmpi, other };

class Finder {
 public:
  explicit Finder(Machine& machine) : machine_(machine), files_(machine.files) {}

  bool from_prefix(const std::string& prefix) {
    for (const char* name : kWrappers) {
      const std::string tool = prefix + "/bin/" + name;
      if (files_.is_file(tool) && from_tool(tool)) return true;
    }
    return in_prefix(prefix, Family::any);
  }

  bool from_tool(const std::string& path) {
    const std::string real = files_.real_path(path);
    const ElfFile* elf = machine_.elf.get(real);
    const std::string script = elf == nullptr ? files_.text(real) : "";
    const LauncherKind kind = launcher_kind(machine_, path);
    if (kind == LauncherKind::openmpi || kind == LauncherKind::hydra) found.launcher = path;
    Family family = Family::any;
    if (kind == LauncherKind::openmpi || (elf != nullptr && belongs_to_openmpi(*elf)))
      family = Family::openmpi;
    if (kind == LauncherKind::hydra || contains(script, "MPICH") ||
        starts_with_any(file_name(real), {"mpichversion", "mpivars"})) {
      family = Family::other;
    }
    // A wrapper script's own prefix comes before the path that it recorded, in case it was moved.
    if (in_prefix(parent_of(parent_of(real)), family) ||
        in_directory(assigned(script, "libdir"), family))
      return true;
    if (in_prefix(parent_of(parent_of(path)), family)) return true;
    found.launcher.clear();
    return false;
  }

  bool in_prefix(const std::string& prefix, Family family) {
    Words directories{"/lib", "/lib64", "/lib/release", "/intel64/lib/release", "/lib/mpi/release"};
    for (const int machine : {host_machine(), EM_X86_64, EM_AARCH64, EM_PPC64}) {
      add_once(directories, "/lib/" + multiarch_name(machine));
    }
    directories.emplace_back("");
    const std::string base = prefix == "/" ? "" : prefix;
    add_once(found.sought, prefix);
    return std::any_of(directories.begin(), directories.end(), [&](const std::string& directory) {
      return in_directory(base + directory, family);
    });
  }

  bool in_directory(const std::string& directory, Family family) {
    if (directory.empty() || !files_.is_directory(directory)) return false;
    // The usual name first, since listing a system directory takes longer than all the rest.
    if (accept(directory + "/libmpi.so", family)) return true;
    Words names = files_.list(directory);
    std::erase_if(names, [](const std::string& name) {
      return !name.starts_with("libmpi") || !stem_rank(name);
    });
    std::stable_sort(names.begin(), names.end(),
                     [](auto& left, auto& right) { return stem_rank(left) < stem_rank(right); });
    return std::any_of(names.begin(), names.end(),
                       [&](auto& name) { return accept(directory + '/' + name, family); });
  }

  /// Takes the library under its SONAME, beside the real file, which is how a program names it.
  bool accept(const std::string& path, Family family) {
    const ElfCache::Entry entry = machine_.elf.open(path);
    if (entry.file == nullptr) {
      const bool dangling = entry.state == FileState::missing && !files_.link_target(path).empty();
      if (entry.state != FileState::missing || dangling)
        add_once(broken, path + " is " + describe(entry.state, dangling));
      return false;
    }
    if (family != Family::any && belongs_to_openmpi(*entry.file) != (family == Family::openmpi))
      return false;
    found.library = files_.real_path(path);
    for (const std::string& directory : {parent_of(found.library), parent_of(path)}) {
      const std::string named = directory + '/' + std::string(entry.file->soname);
      if (machine_.elf.get(named) != entry.file) continue;
      found.library = named;
      break;
    }
    return true;
  }

  FoundMpi found;
  Words broken;

 private:
  static std::string describe(FileState state, bool dangling) {
    if (dangling) return "a link that leads nowhere";
    if (state == FileState::unreadable) return "not readable: permission denied";
    return state == FileState::foreign ? "not a 64-bit little-endian ELF file"
                                       : "truncated, or not an ELF file";
  }

  /// The value of a line such as libdir=${exec_prefix}/lib in an MPICH wrapper.
  static std::string assigned(const std::string& script, const std::string& name) {
    const std::size_t at = script.find('\n' + name + '=');
    if (at == std::string::npos) return "";
    const std::size_t start = at + name.size() + 2;
    std::string value(trim(script.substr(start, script.find('\n', start) - start), " \r\"'"));
    if (name == "libdir")
      value = replace_all(value, "${exec_prefix}", assigned(script, "exec_prefix"));
    if (name != "prefix") value = replace_all(value, "${prefix}", assigned(script, "prefix"));
    return value;
  }

  Machine& machine_;
  const FileSystem& files_;
};

}  // namespace

bool is_mpi_library(std::string_view path, const ElfFile* elf) {
  return stem_rank(file_name(path)).has_value() ||
         (elf != nullptr && elf->defines("PMPI_Init") && elf->defines("PMPI_Type_commit"));
}

std::string prefix_of_library(const FileSystem& files, const std::string& library) {
  std::string directory = parent_of(library);
  for (std::string above = directory; above != "/" && above != "."; above = parent_of(above)) {
    const std::string_view name = file_name(above);
    if (name == "lib" || name == "lib64")
      return parent_of(above) == "/" ? "/usr" : parent_of(above);
    if (files.is_directory(above + "/bin")) return above;
  }
  return directory;
}

LauncherKind launcher_kind(Machine& machine, const std::string& path) {
  const std::string real = machine.files.real_path(path);
  const std::string_view name = file_name(real);
  if (name == "srun") return LauncherKind::srun;
  for (const LauncherKind kind :
       {LauncherKind::jsrun, LauncherKind::lrun, LauncherKind::aprun, LauncherKind::flux}) {
    if (file_name(path) == name_of(kind)) return kind;
  }
  if (contains(real, "/pals/") && name.starts_with("mpi")) return LauncherKind::pals;
  if (name == "mpiexec.hydra") return LauncherKind::hydra;
  if (name == "orterun" || name == "prterun") return LauncherKind::openmpi;
  if (!starts_with_any(file_name(path), {"mpirun", "mpiexec"})) return LauncherKind::other;
  if (const ElfFile* elf = machine.elf.get(real)) {
    if (belongs_to_openmpi(*elf) || !elf->constant_with("OMPI_").empty())
      return LauncherKind::openmpi;
    return elf->constant_with("hydra_pmi_proxy").empty() ? LauncherKind::other
                                                         : LauncherKind::hydra;
  }
  const std::string script = machine.files.text(real);
  if (contains(script, "OPAL_PREFIX")) return LauncherKind::openmpi;
  return contains(script, "mpiexec.hydra") ? LauncherKind::hydra : LauncherKind::other;
}

FoundMpi find_named_mpi(Machine& machine, const std::string& argument,
                        const Environment& environment) {
  const FileSystem& files = machine.files;
  std::string path = files.locate(argument, environment.get("PATH"));
  Finder finder(machine);
  const ElfFile* elf = machine.elf.get(path);
  if (files.is_directory(path)) {
    if (!finder.from_prefix(path) && file_name(path) == "bin") finder.from_prefix(parent_of(path));
    finder.found.launcher.clear();
  } else if (is_mpi_library(path, elf) || contains(file_name(path), ".so")) {
    if (elf != nullptr && !is_mpi_library(path, elf) && !elf->defines("MPI_Init")) {
      // A language binding, such as libmpi_cxx or libmpifort, leads to the library that it needs.
      for (const std::string_view name : elf->needed) {
        if (is_mpi_library(name, nullptr))
          finder.accept(parent_of(path) + '/' + std::string(name), Family::any);
      }
      if (finder.found.library.empty())
        throw InputError("--mpi " + argument + " is not an MPI library");
    } else {
      finder.accept(path, Family::any);
    }
  } else if (files.is_file(path)) {
    // Cray's cc, CC and ftn say where the MPI is only through the environment.
    const bool cray_wrapper = has(Words{"cc", "CC", "ftn"}, file_name(path)) &&
                              !environment.get("CRAY_MPICH_DIR").empty();
    if (cray_wrapper) {
      finder.in_prefix(environment.get("CRAY_MPICH_DIR"), Family::any);
    } else if (starts_with_any(file_name(path),
                               {"mpi", "ompi", "opal", "orte", "prte", "osh", "hydra"})) {
      finder.from_tool(path);
    } else {
      throw InputError(
          "--mpi " + argument +
          " is not a prefix, a compiler wrapper, an MPI's own launcher or a library. " +
          "To examine a program, give it without --mpi; for srun and the like, use --launcher");
    }
  } else if (files.exists(path)) {
    throw InputError("--mpi " + argument + " is neither a regular file nor a directory");
  }
  if (finder.found.library.empty() && !finder.broken.empty())
    throw InputError(finder.broken.front());
  if (!files.exists(path)) throw InputError("--mpi " + argument + " does not exist");
  finder.found.found_by = path;
  return finder.found;
}

FoundMpi find_default_mpi(Machine& machine, const Environment& environment) {
  Finder finder(machine);
  const auto found_by = [&](const std::string& source) {
    finder.found.found_by = source;
    finder.found.launcher.clear();
    return finder.found;
  };
  // On a Cray the loaded module decides, and the system's own directories come later on PATH.
  if (const std::string cray = environment.get("CRAY_MPICH_DIR");
      !cray.empty() &&
      machine.files.which("mpicc", environment.get("PATH")).starts_with("/usr/bin") &&
      finder.in_prefix(cray, Family::any)) {
    return found_by("$CRAY_MPICH_DIR");
  }
  for (const std::string& directory : split(environment.get("PATH"), ":")) {
    for (const char* name : kWrappers) {
      const std::string tool = directory + '/' + name;
      if (machine.files.is_executable(tool) && finder.from_tool(normal_path(tool)))
        return found_by(normal_path(tool));
    }
  }
  finder.found.sought.emplace_back("mpicc, mpirun and mpiexec on PATH");
  for (const char* variable : kPrefixVariables) {
    const std::string prefix = environment.get(variable);
    if (!prefix.empty() && finder.from_prefix(prefix)) return found_by(std::string("$") + variable);
  }
  for (const std::string& directory : split(environment.get("LD_LIBRARY_PATH"), ":")) {
    if (finder.in_directory(directory, Family::any)) return found_by("$LD_LIBRARY_PATH");
  }
  finder.found.sought.emplace_back("LD_LIBRARY_PATH");
  if (machine.files.has_sysroot() && finder.from_prefix("/usr")) return found_by("/usr");
  append(finder.found.sought, finder.broken);
  return finder.found;
}

}  // namespace gmd::inline inspect
