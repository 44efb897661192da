#include "inspect/abi.h"

#include "inspect/find_mpi.h"

namespace gmd::inline inspect {

bool is_standard_abi(std::string_view library) {
  return file_name(library).starts_with("libmpi_abi");
}

Abi native_abi(const ElfFile& elf) {
  const bool links_runtime = std::ranges::any_of(elf.needed, [](std::string_view name) {
    return starts_with_any(name, {"libopen-pal", "libopen-rte", "libopen_mpi", "libprrte"});
  });
  return links_runtime || elf.defines("ompi_mpi_comm_world") ? Abi::openmpi : Abi::mpich;
}

std::optional<Abi> abi_of_tool(std::string_view name, const ElfFile* elf, std::string_view script) {
  if (contains(script, "MPICH") || starts_with_any(name, {"mpichversion", "mpivars"}))
    return Abi::mpich;
  return elf != nullptr && native_abi(*elf) == Abi::openmpi ? std::optional(Abi::openmpi)
                                                            : std::nullopt;
}

std::optional<Abi> abi_of(const ElfFile& elf) {
  const auto imports = elf.imports();
  if (elf.defines("ompi_mpi_comm_world") || has(elf.needed, "libmpi.so.40") ||
      std::any_of(imports.begin(), imports.end(),
                  [](auto name) { return name.starts_with("ompi_"); })) {
    return Abi::openmpi;
  }
  for (const std::string_view name : elf.needed) {
    if (is_mpi_library(name, nullptr)) return is_standard_abi(name) ? Abi::standard : Abi::mpich;
  }
  // Under Open MPI, a call that is not merely passed on names a communicator by its symbol.
  for (const std::string_view call : {"PMPI_Comm_size", "PMPI_Comm_rank"}) {
    if (has(imports, call) && !elf.defines(call.substr(1))) return Abi::mpich;
  }
  return std::nullopt;
}

std::string mpi4py_abi(const ElfFile& mpi) {
  if (is_standard_abi(mpi.soname)) return "mpiabi";
  return mpi.defines("ompi_mpi_comm_self") ? "openmpi" : "mpich";
}

std::string mpi4py_abi(std::string_view named) {
  const std::string abi = join(split(lower(named), " -_"), "");
  return abi == "impi" ? "mpich" : abi;
}

}  // namespace gmd::inline inspect
