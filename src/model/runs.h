// Programs that the tool started, and what they said.
#pragma once

#include "model/copies.h"
#include "model/settings.h"
#include "model/steps.h"

namespace gmd {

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
         not_applicable,  // the rank has no peer in this scope
         unavailable)     // the MPI or the backend has no such function

GMD_ENUM(Death, signal, stall, exit)

/// `cause` and `warning` are the findings of a node's own files, by ID.
GMD_ENUM(FactKind, driver, gpu, card, library, setting, file_setting, limit, cause, warning)

/// `staged` copies to and from pinned host memory around each message.
GMD_ENUM(Buffers, host, device, staged)

/// `window` has many sends under way at once. `plain_copy` is the driver's own, without the MPI.
GMD_ENUM(Workload, ping_pong, window, allreduce, plain_copy)

GMD_ENUM(Purpose,
         transfer,     // the probe under the launcher
         late_device,  // the same, choosing the device after MPI_Init
         bench,        // the same, timing messages
         tune,         // the same, timing one round under one set of settings
         mpi_query,    // the probe alone, for the library's own claims
         ucx_query,    // the probe alone, asking UCX
         info)         // the MPI's program that describes its build

/// What `diagnose` wants run next.
struct Request {
  Purpose purpose = Purpose::transfer;
  Backend backend = Backend::cuda;
  std::vector<Step> steps;
  Change change;  ///< empty under the user's own settings
  bool spare_launcher = false;
  std::vector<Buffers> timed;
  std::string activity;  ///< what to show the user meanwhile; may be empty
};

constexpr bool is_timed(Purpose purpose) {
  return purpose == Purpose::bench || purpose == Purpose::tune;
}

constexpr bool is_launch(Purpose purpose) {
  return purpose == Purpose::transfer || purpose == Purpose::late_device || is_timed(purpose);
}

/// How far a rank came.
GMD_ENUM(Phase, started, loaded, initialized, finalizing, finished)

struct DeviceReport {
  DeviceStatus status = DeviceStatus::no_driver;
  bool emulated = false;
  std::string driver_file;
  int driver_version = 0;
  std::string name;
  int count = 0;
  std::string detail;
  bool exclusive = false;  ///< it admits one process at a time
};

struct StepEvent {
  Step step;
  Outcome outcome = Outcome::unfinished;
  Route route = Route::unknown;
  std::string detail;
  int gaps_before = 0;
  int gaps_after = 0;
  bool witnessed = false;       ///< the MPI asked the GPU runtime about each of the buffers
  bool passes_exposed = false;  ///< a second try, on memory that the CPU can reach, was right
  bool relayed = false;         ///< the outcome is that of other ranks, which this one speaks for
  Copies copies;                ///< of plain sends only
};

struct DeathReport {
  Death how = Death::signal;
  int signal = 0;
  bool at_device_address = false;
  std::string library;
  std::string symbol;
  bool waiting = false;  ///< it had done its part of the step
};

struct RankLog {
  std::string host;
  int gpus = 0;  ///< of this backend on its node, usable or not
  int rank = -1;
  int world_size = 0;
  Phase phase = Phase::started;
  bool records_lost = false;
  std::optional<DeviceReport> device;
  std::string load_error;
  std::string library_version;
  std::optional<bool> claim;  ///< what the MPIX query answered
  std::string memory_kinds;
  std::optional<std::uint64_t> ucx_memory_types;
  std::string rdma_device;
  bool cpu_reads_device = false;
  Words gaps;
  std::vector<StepEvent> steps;
  std::optional<DeathReport> death;
  bool quiet = false;  ///< it reports only its trouble
  Words alike;         ///< the host of each further quiet rank that reported the same
};

struct NodeFact {
  FactKind kind = FactKind::driver;
  std::string name;
  std::string value;
  int numa_node = -1;

  [[nodiscard]] bool is_setting() const {
    return kind == FactKind::setting || kind == FactKind::file_setting;
  }
  [[nodiscard]] bool is_finding() const {
    return kind == FactKind::cause || kind == FactKind::warning;
  }
  auto operator<=>(const NodeFact&) const = default;
};

/// Nodes that reported the same of themselves.
struct NodeGroup {
  Words hosts;
  std::vector<NodeFact> facts;
};

/// Where one rank ran.
struct Placement {
  std::string host;
  int rank = 0;
  std::string cpus;
  std::string numa_nodes;  ///< separated by commas
  std::string device_uuid;
  std::string device_address;
  std::string out_of_reach;  ///< the addresses of GPUs to which its own has no peer access
};

/// Nanoseconds for one message, or for one reduction.
struct Timing {
  Scope scope = Scope::within_node;
  Buffers buffers = Buffers::host;
  std::size_t bytes = 0;
  Workload workload = Workload::ping_pong;
  std::size_t median = 0;
  std::size_t lower_quartile = 0;
  std::size_t upper_quartile = 0;
  bool wrong_data = false;
};

/// What a transport says that it does with large device messages between nodes.
struct RouteReport {
  Route route = Route::unknown;
  std::string text;
};

/// What the MPI's info program printed.
struct InfoReport {
  std::string version;
  std::string configure;
  std::string device;
  std::optional<bool> built_with_cuda;
  std::optional<bool> cuda_support;
  Words components;  ///< "framework/name"
};

GMD_ENUM(Ending, exited, signalled, timed_out, stopped, not_started)

/// Something that the tool added to the user's environment or launch line.
struct Addition {
  std::string what;
  std::string why;
};

struct Run {
  Purpose purpose = Purpose::transfer;
  Backend backend = Backend::cuda;
  Change change;
  Words command;  ///< without the probe's own arguments
  std::vector<Addition> additions;
  int ranks_asked = 0;  ///< 0 under the user's own launch line
  Ending ending = Ending::exited;
  int status = 0;
  int milliseconds = 0;
  std::string output;  ///< the start and the end of it, without records or secrets
  std::vector<RankLog> ranks;
  std::optional<InfoReport> info;
  bool spare_launcher = false;
  std::vector<NodeGroup> nodes;  ///< the largest group first
  std::vector<Placement> placements;
  std::vector<Timing> timings;
  std::optional<RouteReport> route_report;

  /// The host of every rank.
  [[nodiscard]] Words rank_hosts() const {
    Words hosts;
    for (const RankLog& rank : ranks) {
      hosts.push_back(rank.host);
      append(hosts, rank.alike);
    }
    return hosts;
  }
};

}  // namespace gmd
