// Which MPI a library is.
#include <cctype>

#include "inspect/find_mpi.h"
#include "inspect/stack.h"

namespace gmd::inline inspect {
namespace {

struct Signature {
  Vendor vendor;
  const char* product;
  std::string_view text;  ///< in the library's version string; a number after it is the version
};

/// Derivatives come before their parents, whose strings they keep.
constexpr auto kMpichFamily = std::to_array<Signature>({
    {Vendor::cray, "Cray MPICH", "CRAY MPICH version"},
    {Vendor::intel, "Intel MPI", "Intel(R) MPI Library"},
    {Vendor::parastation, "ParaStation MPI", "ParaStation MPI"},
    {Vendor::mvapich, "MVAPICH2", "MVAPICH2 Version"},
    {Vendor::mvapich, "MVAPICH2", "MVAPICH2-GDR"},
    {Vendor::mvapich, "MVAPICH", "MVAPICH Version"},
    {Vendor::mvapich, "MVAPICH", "MVAPICH-Plus"},
    {Vendor::mpich, "MPICH", "MPICH Version"},
});

/// The version that `text` starts with, after blanks and a colon: "4.1.2rc1".
std::string leading_version(std::string_view text) {
  text = trim(text, " \t:");
  text = text.substr(0, text.find_first_not_of("0123456789.-abcdefghijklmnopqrstuvwxyz"));
  const bool plausible = !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0 &&
                         contains(text, ".");
  return plausible ? std::string(trim(text, ".-")) : "";
}

std::string version_after(const ElfFile& elf, std::string_view marker) {
  const std::string_view text = elf.constant_with(marker);
  return text.empty() ? "" : leading_version(text.substr(text.find(marker) + marker.size()));
}

std::string exported_text(const ElfFile& elf, const std::string& suffix) {
  for (const char* start : {"MPII_Version_", "MPIR_Version_"}) {
    if (const Elf64_Sym* symbol = elf.find(start + suffix))
      return std::string(elf.string_at(symbol->st_value));
  }
  return "";
}

/// The first whole constant that starts so and passes `test`.
template <class Test>
std::string_view constant_starting(std::string_view data, std::string_view start, Test test) {
  for (std::size_t at = data.find(start); at != std::string_view::npos;
       at = data.find(start, at + 1)) {
    if (at > 0 && data[at - 1] != '\0') continue;
    const std::string_view text = data.substr(at, data.find('\0', at) - at);
    if (test(text)) return text;
  }
  return {};
}

/// Where the version is not exported, it is among the constants that follow or precede the
/// configure line, since one source file defines them all.
std::string version_near(const ElfFile& elf, std::string_view configure) {
  constexpr std::size_t kReach = 4096;
  const std::string_view data = elf.constants();
  const auto at = static_cast<std::size_t>(configure.data() - data.data());
  for (const std::string_view window :
       {data.substr(at + configure.size(), kReach),
        data.substr(at - std::min(at, kReach), std::min(at, kReach))}) {
    for (const std::string& text : split(window, {"\0", 1})) {
      if (leading_version(text) == text) return text;
    }
  }
  return "";
}

void identify_mpich_family(Mpi& mpi, const ElfFile& elf, const std::string& path) {
  for (const Signature& signature : kMpichFamily) {
    if (elf.constant_with(signature.text).empty()) continue;
    mpi.vendor = signature.vendor;
    mpi.product = signature.product;
    mpi.version = version_after(elf, signature.text);
    break;
  }
  if (file_name(path).starts_with("libmpi_cray") && mpi.vendor != Vendor::cray) {
    mpi.vendor = Vendor::cray;
    mpi.product = "Cray MPICH";
  }
  const std::string_view configure = elf.constant_with("--prefix=");
  mpi.configure = exported_text(elf, "configure");
  if (mpi.configure.empty())
    mpi.configure = configure.empty() ? elf.constant_with("--with-device=") : configure;
  mpi.device = exported_text(elf, "device");
  for (const char* device : {"ch4:", "ch3:"}) {
    const std::string_view text = mpi.device.empty() ? elf.constant_with(device) : "";
    if (text.empty()) continue;
    const std::string_view rest = text.substr(text.find(device));
    mpi.device = rest.substr(0, rest.find_first_of(text.starts_with(device) ? "\n" : "\n '\""));
  }
  if (!mpi.version.empty()) return;
  if (mpi.vendor == Vendor::intel) {
    // Its exported version is that of the MPICH it was made from.
    mpi.version = constant_starting(elf.constants(), "20", [](std::string_view text) {
      return text.size() > 5 && to_number(text.substr(0, 4)) &&
             (leading_version(text) == text || contains(text, " Update "));
    });
  } else if (mpi.vendor == Vendor::cray) {
    for (const std::string& part : split(path, "/")) {
      if (mpi.version.empty() && leading_version(part) == part) mpi.version = part;
    }
  } else {
    mpi.version = exported_text(elf, "string");
    if (mpi.version.empty() && !configure.empty()) mpi.version = version_near(elf, configure);
  }
}

/// Every component records its project's version after its own three numbers and the project's
/// name.
std::string component_version(const ElfFile* runtime) {
  const Elf64_Sym* symbol =
      runtime != nullptr ? runtime->find("mca_installdirs_config_component") : nullptr;
  std::array<int, 3> numbers{};
  const std::string_view bytes =
      symbol != nullptr ? runtime->bytes_at(symbol->st_value + 28, sizeof numbers) : "";
  if (bytes.empty()) return "";
  bytes.copy(reinterpret_cast<char*>(numbers.data()), bytes.size());
  return std::to_string(numbers[0]) + '.' + std::to_string(numbers[1]) + '.' +
         std::to_string(numbers[2]);
}

void identify_openmpi(Mpi& mpi, const Loader& loader, const ElfFile& elf, const std::string& path) {
  const bool spectrum =
      file_name(path).starts_with("libmpi_ibm") || !elf.constant_with("Spectrum MPI").empty();
  mpi.vendor = spectrum ? Vendor::spectrum : Vendor::openmpi;
  mpi.product = spectrum ? "Spectrum MPI" : "Open MPI";
  if (contains(lower(path), "hpcx") || contains(lower(path), "hpc-x"))
    mpi.product = "HPC-X Open MPI";
  mpi.abi = Abi::openmpi;
  mpi.version = component_version(loader.file(loader.find_loaded("libopen-pal")));
  if (mpi.version.empty()) mpi.version = version_after(elf, "Open MPI v");
  if (mpi.version.empty()) mpi.version = version_after(elf, "MCA component version");
}

Installer installer_of(const FileSystem& files, const std::string& prefix) {
  if (prefix == "/usr" || starts_with_any(prefix, {"/usr/lib/", "/usr/lib64/"}))
    return Installer::distribution;
  if (files.is_directory(prefix + "/conda-meta")) return Installer::conda;
  if (files.is_directory(prefix + "/.spack")) return Installer::spack;
  return files.is_directory(prefix + "/easybuild") ? Installer::easybuild : Installer::source;
}

}  // namespace

Mpi identify_mpi(const Loader& loader, int library) {
  const ElfFile& elf = *loader.file(library);
  const std::string& path = at(loader.libraries(), library).path;
  const FileSystem& files = loader.machine().files;
  Mpi mpi{.product = "MPI", .library = library, .prefix = prefix_of_library(files, path)};
  mpi.installer = installer_of(files, mpi.prefix);
  const bool openmpi =
      elf.defines("ompi_mpi_comm_world") || file_name(path).starts_with("libmpi_ibm") ||
      has(elf.imports(), "ompi_mpi_comm_world") || !elf.constant_with("Open MPI v").empty();
  if (openmpi) {
    identify_openmpi(mpi, loader, elf, path);
  } else {
    identify_mpich_family(mpi, elf, path);
  }
  if (file_name(path).starts_with("libmpi_abi")) mpi.abi = Abi::standard;
  return mpi;
}

}  // namespace gmd::inline inspect
