// Everything that was observed. Verdicts and findings are pure functions of this.
#pragma once

#include "model/abi.h"
#include "model/libraries.h"
#include "model/limits.h"
#include "model/watch.h"

namespace gmd {

GMD_ENUM(Depth, files, query, live)
GMD_ENUM(DeviceMode, automatic, real, emulated)

/// From weakest to strongest.
GMD_ENUM(Evidence, files, query, emulated, device)

/// What the user asked.
struct Question {
  Depth depth = Depth::live;
  DeviceMode device = DeviceMode::automatic;
  std::vector<Backend> backends;      ///< empty: those that the node and the stack show signs of
  std::vector<Backend> required;      ///< named by a gate, and so diagnosed in any case
  std::vector<Operation> operations;  ///< named by a gate, and so tried even after a `no`
  std::string sysroot;
  int ranks = 0;  ///< 0: two on each node
  int nodes = 0;  ///< 0: those of the allocation
  int timeout_seconds = 60;
  bool try_fix = true;
  bool bench = false;
  int tune_seconds = 0;  ///< the budget of `tune`; 0 for any other command
};

GMD_ENUM(Vendor, GMD_VENDORS(GMD_FIRST_COLUMN))
GMD_ENUM(Installer, source, distribution, conda, spack, easybuild)

/// A part of an MPI that settings can select.
struct Component {
  std::string framework;
  std::string name;
  int library = kNoLibrary;  ///< the plug-in, or the library that it is built into
  bool plugin = false;
};

struct Mpi {
  Vendor vendor = Vendor::unknown;
  std::string product;  ///< the title of one of the vendor's products
  std::string version;
  Abi abi{};
  int library = kNoLibrary;
  std::string prefix;
  std::string found_by;
  Installer installer = Installer::source;
  std::string configure;
  std::string device;             ///< MPICH's, such as "ch4:ucx ofi"
  std::vector<Backend> gpu_code;  ///< in the library itself, apart from plug-ins
  std::vector<Component> components;
  std::string info_program;  ///< its ompi_info or mpichversion
  Words gtl_libraries;       ///< Cray's, whether or not anything links them
  Words missing_calls;       ///< persistent collectives, which came with MPI 4
  std::string shadowed_by;   ///< another MPI of the same name that the loader offers
  std::string passed_over;   ///< an earlier wrapper or launcher on PATH that leads to no library
  std::string pmi;           ///< the interface to launchers that its imports show, if they do

  /// "Open MPI 5.0.11"
  [[nodiscard]] std::string title() const { return std::string(trim(product + ' ' + version)); }
};

struct UcxModule {
  std::string name;  ///< "uct_cuda", "ucm_cuda"
  int library = kNoLibrary;
};

struct Ucx {
  int library = kNoLibrary;  ///< libucp
  std::string version;
  std::vector<UcxModule> modules;
  Words compiled_modules;  ///< the transport modules that it looks for; empty if not known
};

/// libfabric's own library, or a provider's plug-in. Each has GPU code of its own.
struct FabricPart {
  int library = kNoLibrary;
  Words providers;  ///< empty if not known
  std::vector<Backend> gpu_code;
  Words missing_runtimes;  ///< those that it would open at run time, and not find
};

struct Program {
  std::string path;
  std::string binding;  ///< mpi4py's extension module
  Words imports;        ///< the MPI and GPU functions that it calls
  bool static_cudart = false;
  std::string mpi_on_path;  ///< set when that is another library than the program's
};

/// A library that wraps MPI calls, or a second MPI.
struct Interposer {
  int library = kNoLibrary;
  std::optional<Abi> abi;  ///< where its symbols tell
};

GMD_ENUM(LauncherKind, none, GMD_LAUNCHERS(GMD_FIRST_COLUMN) other)

struct Launcher {
  LauncherKind kind = LauncherKind::none;
  bool given = false;  ///< the user's own line
  Words words;         ///< without the values of unknown variables
  std::string path;
  Libraries libraries;  ///< its own, and its proxy's, that are missing, belong to a GPU or
                        ///< are found only by LD_LIBRARY_PATH
  bool needs_remote_shell = false;  ///< Open MPI up to 4 wants ssh even for one node, and has none
  std::string pmi;                  ///< the plug-in to ask srun for
  Words implied;                    ///< options that follow from the environment
  std::string container;            ///< the runtime through which the user's line starts ranks
  Words must_see;                   ///< the directories that a rank needs in there
};

struct Gpu {
  Backend backend = Backend::cuda;
  std::string address;  ///< on the PCI bus, or the device file that shows it
  bool integrated = false;
  std::uint64_t bar_bytes = 0;  ///< its largest window into device memory
};

struct NetworkCard {
  std::string name;
  std::string driver;
};

GMD_ENUM(Scheduler, none, GMD_LAUNCHERS(GMD_OTHER_COLUMNS))

struct Node {
  std::string host;
  std::string machine;  ///< the architecture of the MPI's files
  bool root = false;
  bool wsl = false;
  std::vector<Gpu> gpus;
  std::string nvidia_driver;    ///< the kernel module's version
  std::string libcuda_version;  ///< newer than that under forward compatibility
  bool nvidia_open_module = false;
  bool peer_memory = false;
  bool gdrdrv = false;
  bool iommu_translates = false;
  bool kfd_usable = false;
  std::vector<NetworkCard> cards;  ///< RDMA and other fabrics, not Ethernet
  Words interfaces;                ///< empty if not known
  Scheduler allocation = Scheduler::none;
  std::string allocated_hosts;  ///< as ranges
  int allocated_nodes = 0;
  bool has_srun = false;
  std::optional<std::uint64_t> memlock_bytes;  ///< nothing: unlimited
  std::string acs_bridge;  ///< one above a GPU that redirects peer traffic; only root can see it
  std::string toolkit_cuda;
  std::string toolkit_rocm;
  std::vector<ProcessLimit> limits;  ///< those that could be in the way

  [[nodiscard]] const ProcessLimit* tight_limit() const {
    const auto found = std::ranges::find_if(limits, &ProcessLimit::is_tight);
    return found != limits.end() ? &*found : nullptr;
  }

  /// Slingshot's driver reaches GPU memory by itself.
  [[nodiscard]] bool lacks_peer_memory(Backend backend) const {
    return backend == Backend::cuda && count_gpus(backend) > 0 && !cards.empty() && !peer_memory &&
           !nvidia_open_module && !cards.front().name.starts_with("cxi");
  }

  /// Whether a list of interfaces and subnets could match here.
  [[nodiscard]] bool has_interface_among(const Words& names) const {
    return interfaces.empty() || std::ranges::any_of(names, [&](const std::string& name) {
             return contains(name, "/") || has(interfaces, name);
           });
  }

  [[nodiscard]] int count_gpus(Backend backend) const {
    return static_cast<int>(std::count_if(gpus.begin(), gpus.end(), [&](const Gpu& gpu) {
      return gpu.backend == backend && !gpu.integrated;
    }));
  }
};

struct FileProblem {
  std::string path;
  std::string what;
  bool hides_settings = false;  ///< the MPI may find settings there that the tool could not
  bool stops_launch = false;
  int line = 0;
};

/// What is known without running anything.
struct FileFacts {
  Question question;
  Node node;
  std::optional<Mpi> mpi;
  Words sought;  ///< where an MPI was looked for in vain
  std::optional<Program> program;
  std::optional<Ucx> ucx;
  std::vector<FabricPart> libfabric;    ///< its own library first
  std::vector<Change> to_load_another;  ///< each may make the program load another MPI
  Libraries libraries;
  std::vector<Interposer> interposers;
  Launcher launcher;
  Launcher spare_launcher;  ///< the MPI's own, in case the scheduler's cannot start it
  Change activation;        ///< what stands in for activating the MPI's prefix
  Settings settings;        ///< those that the rules read
  Settings
      parameters;  ///< the others of MPIs and transports; a value that could be secret is hidden
  std::vector<Misspelling> misspellings;
  std::vector<FileProblem> problems;
  Words unemulated;  ///< GPU functions that the stack imports and the emulator does not export

  /// The shape of the job that the tool launches.
  [[nodiscard]] int node_count() const {
    if (question.nodes > 0) return question.nodes;
    const int allocated = std::max(node.allocated_nodes, 1);
    return question.ranks > 0 ? std::min(question.ranks, allocated) : allocated;
  }
  [[nodiscard]] int ranks_per_node() const {
    return question.ranks > 0 ? (question.ranks + node_count() - 1) / node_count() : 2;
  }

  [[nodiscard]] Words unemulated_of(Backend backend) const {
    Words symbols = unemulated;
    std::erase_if(symbols,
                  [&](const std::string& name) { return backend_of_symbol(name) != backend; });
    return symbols;
  }
};

/// Another MPI that the program can load as it is, and with which device buffers work.
struct Substitute {
  Backend backend = Backend::cuda;
  std::string title;
  std::string prefix;
  Change change;  ///< its launches are among the runs, under this
  std::vector<Operation> working;
  std::vector<Operation> failing;
  std::optional<Evidence> verified_on;
  bool tested_in_part = false;
};

struct Facts : FileFacts {
  std::vector<Run> runs;
  std::vector<Substitute> substitutes;
  std::optional<Watch> watch;  ///< only from `run`

  [[nodiscard]] const Substitute* substitute_for(Backend backend) const {
    return find_first(substitutes, [&](const Substitute& one) { return one.backend == backend; });
  }
};

/// Every rank reported, and they form one job of at least two.
bool formed_one_job(const Run& run);

/// Transfers were attempted under the user's own settings.
bool was_launched(const Facts& facts, Backend backend);

struct LaunchEvidence {
  Evidence evidence = Evidence::query;  ///< the strongest that they can give
  bool is_whole = false;                ///< a job formed, and each rank said what its device was
};

/// Of the transfers under `change`.
LaunchEvidence launch_evidence(const Facts& facts, Backend backend, const Change& change);

/// The launch under the user's own settings in which most nodes described themselves, or null.
const Run* describing_run(const Facts& facts, std::optional<Backend> backend = std::nullopt);

}  // namespace gmd
