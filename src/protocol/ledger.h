// What the watcher inside a program tells the tool that started it: a file of a fixed size that
// both map. It is current at every moment, so it can be read after any kind of death.
#pragma once

#include "model/watch.h"

namespace gmd::inline protocol {

/// The variables through which the tool instructs the watcher.
inline constexpr const char* kLedgerVariable = "GPU_MPI_DOCTOR_LEDGER";
inline constexpr const char* kStandInsVariable = "GPU_MPI_DOCTOR_STAND_INS";
inline constexpr const char* kZeroedVariable = "GPU_MPI_DOCTOR_ZEROED_FOR_ROCM";

/// Beside the ledger is the environment in which the MPI started, with a NUL after each entry.
inline constexpr const char* kEnvironmentSuffix = ".environment";

/// A new one is all zeros.
struct Ledger {
  using Text = std::uint32_t;    ///< a position in `texts`; 0 is the empty text
  using SiteId = std::uint32_t;  ///< a position in `sites`; 0 is none
  using Flag = std::uint8_t;     ///< not a bool, since the program could write anything here

  /// An address in an object, or a line of a script.
  struct Place {
    Text object;
    std::uint64_t offset;
    Text file;
    Text function;
    int line;
  };

  struct Incident {
    Flag happened;
    PassedBuffer buffer;
    std::int64_t detail;
  };

  struct Site {
    Text name;
    SiteId made_by;
    Place place;
    std::uint64_t count;  ///< of calls with memory that a GPU runtime knows
    std::uint64_t completed;
    std::uint64_t min_bytes;
    std::uint64_t max_bytes;
    std::uint32_t race_checks;
    std::uint32_t unsettled_checks;
    std::uint32_t kinds;  ///< a bit for each Memory
    Backend backend;
    Flag has_gaps;
    Flag has_spaced_blocks;
    std::array<Incident, all_of<Hazard>().size()> incidents;
  };

  struct Position {
    SiteId call;
    SiteId posted_by;
    Flag inside;
    PassedBuffer buffer;  ///< host memory: there is none
  };

  struct Fault {
    int signal;
    Flag is_fatal;
    Flag is_being_handled;  ///< the program's own handler has not returned
    Flag at_device_address;
    Position position;
    std::uint32_t frame_count;
    std::array<Place, 24> frames;
  };

  // The tool writes these.
  int launcher_rank;
  Flag checks_races;
  Flag is_emulated;
  Flag has_ended;
  Flag was_reported;
  Ending ending;
  int status;
  int interrupt;

  // The watcher writes the rest.
  int owner;  ///< the process that calls MPI, which may be one of many under a script
  Phase phase;
  int rank;
  int world_size;  ///< 0 while it is not known, and then `rank` is not either
  Text program;
  Text library;
  Flag has_context;
  int device_at_init;  ///< its number plus 1
  std::uint64_t devices_used;
  int devices_visible;
  Text device_address;
  std::array<Text, 16> gaps;
  std::array<Position, 64> threads;
  Fault fault;
  Copies copies;  ///< within MPI calls
  Flag sites_dropped;
  std::uint32_t last_site;
  std::uint32_t text_used;
  std::array<Site, 2048> sites;
  std::array<char, 256 * kKiB> texts;
};

}  // namespace gmd::inline protocol
