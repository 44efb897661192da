// The records that ranks write to standard output.
//
//   @gmd1 NONCE SENDER SEQUENCE GAPS KIND FIELD... *CHECKSUM
//
// SENDER tells processes apart before they have a rank. GAPS is the sender's count of calls that
// the emulator could not imitate. Fields are percent-encoded. Launchers cut output at arbitrary
// points, so each write holds the record twice: one cut cannot damage both copies.
#pragma once

#include <variant>

#include "model/runs.h"
#include "protocol/message.h"

namespace gmd::inline protocol {

inline constexpr std::string_view kRecordMark = "@gmd1 ";

/// In a larger job, or one on several nodes, the first rank speaks for all.
inline constexpr int kMostReportingRanks = 8;

// Texts are views, so that a dying rank can send them.
namespace record {

struct Start {
  std::string_view host;
  int gpus = 0;
};

struct Place {
  std::string_view cpus;
  std::string_view numa_nodes;
  std::string_view device_uuid;
  std::string_view device_address;
  std::string_view out_of_reach;
};

struct World {
  int rank = 0;
  int size = 0;
};

struct StepEnd {
  Step step;
  Outcome outcome = Outcome::unfinished;
  Route route = Route::unknown;
  std::string_view detail;
  bool witnessed = false;
  Copies copies;
};

struct Died {
  Death how = Death::exit;
  int signal = 0;
  bool at_device_address = false;
  std::string_view library;
  std::string_view symbol;
  bool waiting = false;
};

// clang-format off
struct LoadFailed { std::string_view message; };
struct LibraryVersion { std::string_view first_line; };
struct Claim { bool supported = false; };        ///< the answer of the MPIX query
struct MemoryKinds { std::string_view kinds; };  ///< mpi_memory_alloc_kinds
struct UcxMemory { std::uint64_t types = 0; };
struct Rdma { std::string_view device_file; };   ///< of a network card or gdrcopy, held open
struct Scratch { std::string_view path; };       ///< the rank or its launcher made it for this job
struct Gap { std::string_view what; };           ///< the emulator lacks it
struct Begin { Step step; };
struct End { StepEnd own; };
struct Tally { StepEnd result; };                   ///< of all ranks together
struct Exposed { StepEnd result; };                 ///< a second try, on memory that the CPU can reach
struct Quiet {};                                 ///< from now on, the rank reports only trouble
struct Readable {};                              ///< the CPU can read device memory
struct Finalizing {};
struct Finished {};
// clang-format on

}  // namespace record

// clang-format off
#define GMD_RECORDS(X) \
  X(record::Start, start, host, gpus) \
  X(NodeFact, fact, kind, name, value, numa_node) \
  X(DeviceReport, device, status, emulated, driver_file, driver_version, name, count, detail, exclusive) \
  X(record::Place, placement, cpus, numa_nodes, device_uuid, device_address, out_of_reach) \
  X(record::LoadFailed, load_failed, message) \
  X(record::LibraryVersion, library, first_line) \
  X(record::World, world, rank, size) \
  X(record::Claim, claim, supported) \
  X(record::MemoryKinds, kinds, kinds) \
  X(record::UcxMemory, ucx, types) \
  X(record::Rdma, rdma, device_file) \
  X(record::Scratch, scratch, path) \
  X(record::Gap, gap, what) \
  X(record::Begin, begin, step) \
  X(record::End, end, own) \
  X(record::Tally, tally, result) \
  X(record::Exposed, exposed, result) \
  X(Timing, timing, scope, buffers, bytes, workload, median, lower_quartile, upper_quartile, wrong_data) \
  X(record::Died, death, how, signal, at_device_address, library, symbol, waiting) \
  X(record::Quiet, quiet) \
  X(record::Readable, readable) \
  X(record::Finalizing, finalizing) \
  X(record::Finished, finished)
// clang-format on

GMD_MESSAGE(Copies, copies, ipc_bytes, to_host_bytes, to_device_bytes, handles_opened)
GMD_MESSAGE(record::StepEnd, step_end, step, outcome, route, detail, witnessed, copies)
GMD_RECORDS(GMD_MESSAGE)

#define GMD_ALTERNATIVE(Type, ...) , Type
using AnyRecord = std::variant<std::monostate GMD_RECORDS(GMD_ALTERNATIVE)>;

/// FNV-1a.
constexpr std::uint32_t checksum(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

}  // namespace gmd::inline protocol
