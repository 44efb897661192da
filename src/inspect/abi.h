// Which binary interface a file was made for. Vendors share these, so this is in no one's folder.
#pragma once

#include "inspect/elf_file.h"
#include "model/abi.h"

namespace gmd::inline inspect {

bool is_standard_abi(std::string_view library);

/// Of an MPI's own library or program.
Abi native_abi(const ElfFile& elf);

/// Of an MPI's wrapper or tool, which is `elf` or else the text `script`. Nothing if it does not
/// show.
std::optional<Abi> abi_of_tool(std::string_view name, const ElfFile* elf, std::string_view script);

/// Of a library that calls or wraps an MPI, where its symbols tell.
std::optional<Abi> abi_of(const ElfFile& elf);

/// The word in the name of mpi4py's module for this MPI library, or for a value of MPI4PY_MPIABI.
std::string mpi4py_abi(const ElfFile& mpi);
std::string mpi4py_abi(std::string_view named);

}  // namespace gmd::inline inspect
