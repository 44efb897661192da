// All that the rest of the tool may know about a vendor, a transport or a launcher. Nothing that is
// reached from here touches the machine; what does is in inspect/collector.h.
#pragma once

#include "rules/direct_route.h"
#include "rules/launch.h"
#include "rules/launch_settings.h"
#include "rules/parameters.h"
#include "rules/pasted.h"
#include "rules/prediction.h"

namespace gmd::inline rules {

inline constexpr std::string_view kSitePmi = "site";

struct KnownLibrary {
  std::string_view start;  ///< of its file name
  Role role;
  std::optional<Backend> backend;
};

/// The words by which something shows in an environment, a process, a launch line or a log.
struct Names {
  Words settings;          ///< the variables that its rules read; no others reach a report
  Words often_misspelled;  ///< besides its GPU switches
  std::map<std::string, std::string> mistaken_for;  ///< a name in lower case, and what was meant
  Words not_misspellings;        ///< starts of real variables that lie close to those
  std::string parameter_prefix;  ///< its settings files leave this out
  std::vector<KnownLibrary> libraries;
  Words local_rank_variables;
  Words cpu_copy_limits;  ///< below these sizes, it copies ROCm memory with the CPU on purpose
  std::string ipc_off;    ///< the setting that turns CUDA IPC off
  std::string early_allocation_aborts_with;  ///< a preloaded library that wants MPI_Init first
  std::string info_program;
  Words info_patterns;  ///< those of share/help/triage.toml that match that program's output
  std::optional<PastedOutput> (*read_pasted)(std::string_view text) = nullptr;
  void (*read_option)(LaunchOption& option) = nullptr;
};

struct GpuSwitch {
  std::string name;
  bool crashes_without_gpu = false;  ///< when it is on
  std::optional<Backend> backend;    ///< nothing: each that was built
};

struct Rebuild {
  std::string package;  ///< empty for an MPI that users cannot build
  Words (*gpu_options)(const Mpi& mpi, Backend backend, const std::string& toolkit) = nullptr;
  std::string spack_ucx_variant;
  std::map<Backend, int> first_major_with;
  std::string conda_line;  ///< for a CUDA build; it is offered in place of any MPI from conda
  std::string (*avoid_hard_link)(Backend backend) = nullptr;
  std::vector<FindingId> findings;  ///< its own, about a build that lacks GPU support
};

using OfferTweaks = Tweaks (*)(const Facts& facts, Backend backend, const Prediction& prediction);

/// One MPI. A derivative starts from a copy of its parent's.
struct Product {
  Vendor vendor = Vendor::unknown;  ///< set by the registry
  std::optional<Vendor> parent;     ///< whose switch it reads too
  std::string title;                ///< saved reports name a product by this
  Abi abi{};
  Names names;
  std::vector<GpuSwitch> switches;
  std::vector<ParameterSyntax> parameters;
  Prediction (*predict)(const Facts& facts, Backend backend) = nullptr;
  LauncherKind own_launcher = LauncherKind::none;
  std::vector<LauncherKind> other_launchers;     ///< besides those that start any MPI
  std::string (*pmi)(const Mpi& mpi) = nullptr;  ///< the plug-in of srun that fits
  bool site_chooses_pmi = false;
  bool built_elsewhere = false;  ///< the paths of its configure line mean nothing here
  std::string why_env_needs_program;
  Rebuild rebuild;
  Words info_arguments;
  InfoReport (*read_info)(std::string_view text) = nullptr;

  // Each of these may be null.
  Findings (*installation_findings)(const Facts& facts) = nullptr;  ///< asked whatever the MPI is
  void (*prepare_query)(Launch& launch, const Facts& facts, Purpose purpose) = nullptr;
  Change (*support_off)(const Mpi& mpi) = nullptr;  ///< where its switch does not do that
  bool (*crashes_without_gpu)(const Facts& facts, const std::string& variable) = nullptr;
  OfferTweaks tweaks = nullptr;
};

/// How a transport can be made to say which way it sends between nodes.
struct RouteLog {
  std::string (*switch_on)(const Facts& facts) = nullptr;  ///< NAME=VALUE, or nothing
  bool (*is_its_line)(std::string_view line) = nullptr;
  std::optional<RouteReport> (*read)(const Words& lines) = nullptr;
};

struct Transport {
  Names names;
  ParameterSyntax parameters;
  bool Path::* is_started = nullptr;  ///< only then are those in effect
  bool (*has_gpu_code)(const Facts& facts, Backend backend) = nullptr;
  Findings (*faults)(const Facts& facts, Backend backend) = nullptr;  ///< whichever MPI uses it
  OfferTweaks tweaks = nullptr;
  std::optional<RouteLog> route_log;
};

struct LauncherType {
  LauncherKind kind = LauncherKind::other;  ///< set by the registry
  std::string title;
  Names names;
  Words programs;          ///< what to look for, best first
  std::optional<Abi> abi;  ///< for an MPI's own launcher
  bool starts_any_mpi = false;

  /// Without this, its file has the name of its kind.
  bool (*has_name)(std::string_view real_path) = nullptr;
  std::string mark_in_binary;  ///< these two tell it apart under a name such as mpirun
  std::string mark_in_script;
  std::string helper;  ///< the program beside it that it starts on each node

  Scheduler scheduler = Scheduler::none;
  int precedence = 0;  ///< over other schedulers whose variables are set too
  /// The hosts, as far as they are known. Nothing outside an allocation.
  std::optional<Words> (*allocation)(const Environment& environment,
                                     const ReadFile& read) = nullptr;
  std::string how_to_count_nodes;  ///< where the allocation does not tell
  std::string granted_gpus_variable;

  /// Asks for the same number of ranks on each node, with all of the node's GPUs.
  void (*add_arguments)(Launch& launch, const Launcher& launcher, const JobShape& job) = nullptr;
  std::string how_to_forward;
  std::string forward_option;
  Words cannot_start_messages;
  bool hangs_if_it_cannot_start = false;
  std::pair<std::string, std::string> leftover;  ///< a variable that names a file, and its start
  std::string rank_variable;

  // Each of these may be null.
  bool (*is_users_shell)(const Environment& environment) = nullptr;  ///< although that is set
  /// Notes what it needs here. Returns false if the user's own choice of plug-in is to be tested.
  bool (*prepare)(Launcher& launcher, const Mpi& mpi, const Environment& environment,
                  const IsOnPath& is_on_path) = nullptr;
  bool (*forwards_by_itself)(const Facts& facts, const std::string& variable) = nullptr;
  std::string (*refuses_line)(const Facts& facts) = nullptr;              ///< why, or nothing
  std::optional<Finding> (*left_untested)(const Facts& facts) = nullptr;  ///< of the allocation
  std::optional<Finding> (*explain_failure)(const Facts& facts, const Run& run) = nullptr;
  Findings (*ipc_findings)(const Facts& facts) = nullptr;
};

const std::vector<Product>& products();
const std::vector<Transport>& transports();
const std::vector<LauncherType>& launcher_types();

/// Those of all three.
const std::vector<const Names*>& all_names();

const Product& product_of(const Mpi& mpi);

/// Its PMI library is the site's own, which srun's default plug-in fits.
inline bool site_chooses_pmi(const Mpi& mpi) {
  return product_of(mpi).site_chooses_pmi || mpi.pmi == kSitePmi;
}

/// One that knows nothing for `none` and `other`.
const LauncherType& type_of(LauncherKind kind);

}  // namespace gmd::inline rules
