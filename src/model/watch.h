// What `run` saw of the user's own program, and what follows from it.
#pragma once

#include "model/runs.h"
#include "model/watch_terms.h"

namespace gmd {

struct CodePlace {
  std::string file;  ///< empty without debug information
  int line = 0;
  std::string function;
  std::string object;
  std::uint64_t offset = 0;  ///< in the object, where there is no line

  /// "halo.cu:88", or "exchange (halo+0x1a2b)"
  [[nodiscard]] std::string title() const;
  auto operator<=>(const CodePlace&) const = default;
};

struct CallSite {
  std::string name;
  CodePlace place;

  /// "MPI_Isend, at halo.cu:61"
  [[nodiscard]] std::string title() const { return name + ", at " + place.title(); }
  auto operator<=>(const CallSite&) const = default;
};

using RankList = std::vector<int>;

/// "rank 3", "ranks 0-2,7"
std::string describe_ranks(const RankList& ranks);

struct Incident {
  Hazard hazard = Hazard::written_before;
  PassedBuffer buffer;
  std::int64_t detail = 0;  ///< the bytes beyond the allocation, or the MPI's error code
  RankList ranks;
};

/// A call site that passed memory which a GPU runtime knows, over all ranks.
struct WatchedCall {
  CallSite site;
  std::string made_by;  ///< for MPI_Start, the function that made the request
  RankList ranks;
  std::uint64_t count = 0;  ///< on the busiest rank
  std::uint64_t total = 0;
  std::uint64_t completed = 0;
  Backend backend = Backend::cuda;
  std::vector<Memory> kinds;
  std::uint64_t min_bytes = 0;
  std::uint64_t max_bytes = 0;
  bool has_gaps = false;           ///< a datatype was not contiguous
  bool has_spaced_blocks = false;  ///< displacements did not put each block right after the last
  std::uint64_t race_checks = 0;
  std::uint64_t unsettled_checks = 0;  ///< those that were due, and could not be finished
  std::vector<Incident> incidents;
};

/// The last MPI call of one thread.
struct Position {
  CallSite call;
  bool inside = false;
  std::optional<PassedBuffer> buffer;  ///< a GPU buffer that the call has, or waits for
  std::optional<CallSite> posted_by;   ///< where that buffer came from an earlier call
};

struct Crash {
  int signal = 0;
  bool at_device_address = false;
  std::optional<Position> position;  ///< of the thread; its buffer is the one that was hit, if any
  std::vector<CodePlace> frames;     ///< the innermost first
};

/// A rank's GPUs. They are numbered as that rank sees them.
struct DeviceUse {
  bool has_context = false;
  int at_init = -1;  ///< -1: none was chosen before MPI_Init
  std::vector<int> used;
  int visible = 0;
  std::string address;  ///< of the first that was used, on the PCI bus
};

struct WatchedRank {
  int rank = 0;
  std::string host;
  Phase phase = Phase::started;  ///< `started`: no MPI call was seen
  std::optional<Ending> ending;  ///< nothing: it was still running
  int status = 0;
  int interrupt = 0;  ///< the signal by which it was told to stop
  bool emulated = false;
  Words gaps;
  bool sites_dropped = false;  ///< it had more call sites than are kept
  DeviceUse devices;
  Copies copies;  ///< within MPI calls
  std::vector<Position> positions;
  std::optional<Crash> crash;
};

/// What its file shows of why a program cannot be watched.
GMD_ENUM(Obstacle, static_program, static_mpi, setuid)

struct Watch {
  std::string program;  ///< without its arguments, which could be anything
  std::string library;  ///< the MPI that took its calls
  int world_size = 0;
  bool is_part = false;  ///< the other ranks report by themselves
  std::optional<Obstacle> obstacle;
  Ending ending = Ending::exited;
  int status = 0;
  int interrupt = 0;
  std::vector<Addition> additions;
  std::vector<WatchedRank> ranks;
  std::vector<WatchedCall> calls;

  /// Adds the ranks of `more`. Their calls fold into those of the same site.
  void merge(const Watch& more);
};

}  // namespace gmd
