// The records that ranks write to standard output.
//
//   @gmd1 NONCE SENDER SEQUENCE GAPS KIND FIELD... *CHECKSUM
//
// SENDER tells processes apart before they have a rank. GAPS is the sender's count of calls that
// the emulator could not imitate. Fields are percent-encoded. Launchers cut output at arbitrary
// points, so each write holds the record twice: one cut cannot damage both copies.
#pragma once

#include "model/named_enum.h"

namespace gmd {

inline constexpr std::string_view kRecordMark = "@gmd1 ";

/// In a larger job, or one on several nodes, the first rank speaks for all.
inline constexpr int kMostReportingRanks = 8;

GMD_ENUM(RecordKind,
         start,        // host, GPUs on the node
         fact,         // FactKind, name, value, NUMA node + 1; from one rank of each node
         placement,    // CPUs, their NUMA nodes, the device's UUID and PCI address
         quiet,        // this rank reports only its trouble, and the first rank speaks for it
         timing,       // Scope, Buffers, bytes, then the median and quartiles in nanoseconds
         device,       // DeviceStatus, emulated, driver file, its version, name, count, detail,
                       // exclusive
         load_failed,  // the loader's message
         library,      // the first line of its version text
         world,        // rank, size
         claim,        // the MPIX query's answer
         kinds,        // mpi_memory_alloc_kinds
         ucx,          // mask of memory types
         rdma,         // a device file of a network card or gdrcopy that the rank holds open
         scratch,      // a file that the rank or its launcher made for this job
         readable,     // the CPU can read device memory
         begin,        // step
         end,          // step, Outcome, Route, detail, witnessed
         tally,        // the same, for all ranks together
         exposed,      // the same, for a second try on emulated memory that the CPU can reach
         gap,          // what the emulator lacks
         death,        // Death, signal, at a device address, library, symbol, waiting
         finalizing, finished)

GMD_ENUM(Abi, openmpi, mpich, standard)

/// Which driver a rank uses. `installed_or_emulated` falls back when the driver finds no device.
GMD_ENUM(DriverChoice, installed, emulated, installed_or_emulated)

GMD_ENUM(DeviceStatus, ready, no_driver, stub_driver, old_driver, driver_mismatch, no_device, busy,
         failed, emulator_failed)

/// How one rank saw a step end.
GMD_ENUM(Outcome,
         unfinished,      // begun only
         ok,              // every byte arrived
         wrong_data,      // MPI_SUCCESS, but not the right bytes
         host_access,     // the CPU touched emulated device memory, which faults on a GPU
         mpi_error,       // an error return
         device_error,    // the probe's own driver call failed
         not_applicable)  // the rank has no peer in this scope

GMD_ENUM(Route, unknown, staged, ipc)
GMD_ENUM(Death, signal, stall, exit)

/// `cause` and `warning` are the findings of a node's own files, by ID.
GMD_ENUM(FactKind, driver, gpu, card, library, setting, file_setting, limit, cause, warning)

/// `staged` copies to and from pinned host memory around each message.
GMD_ENUM(Buffers, host, device, staged)

/// Below these sizes, ROCm-aware libraries copy device memory with the CPU on purpose. On the
/// emulated device they are set to 0, so that what still touches it does so by mistake.
inline constexpr std::array kCpuCopyLimits{"UCX_ROCM_COPY_D2H_THRESH", "UCX_ROCM_COPY_H2D_THRESH",
                                           "OMPI_MCA_mpi_accelerator_rocm_memcpyD2H_limit",
                                           "OMPI_MCA_mpi_accelerator_rocm_memcpyH2D_limit"};

/// FNV-1a.
constexpr std::uint32_t checksum(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

}  // namespace gmd
