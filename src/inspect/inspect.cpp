#include "inspect/inspect.h"

#include "inspect/activation.h"
#include "inspect/find_mpi.h"
#include "inspect/launcher.h"
#include "inspect/node.h"
#include "inspect/program.h"
#include "inspect/stack.h"
#include "model/launch_settings.h"
#include "system/secret_names.h"
#include "system/secrets.h"

namespace gmd::inline inspect {
namespace {

bool is_stub(const Loader& loader, int index) {
  const ElfFile& elf = *loader.file(index);
  if (elf.defines("gmd_emulator_gap") || has(elf.needed, "libgmd_emulator.so")) return false;
  if (contains(loader.machine().files.real_path(at(loader.libraries(), index).path), "/stubs/"))
    return true;
  // A driver must reach the kernel, or load what does.
  const auto imports = elf.imports();
  return !has(imports, "ioctl") && !has(imports, "dlopen") &&
         !elf.constant_with("stub library").empty();
}

class Inspection {
 public:
  Inspection(const Target& target, const Environment& environment)
      : target_(target),
        user_environment_(environment),
        environment_(environment),
        files_(target.question.sysroot) {}

  Facts run(const Resources& resources) {
    facts_.question = target_.question;
    facts_.node = inspect_node(files_, environment_);
    read_variables();
    if (!target_.program.empty())
      program_ = locate_program(machine_, target_.program, environment_);
    found_ = target_.mpi.empty() ? find_default_mpi(machine_, environment_)
                                 : find_named_mpi(machine_, target_.mpi, environment_);
    if (program_.empty() && found_.library.empty()) {
      facts_.sought = found_.sought;
      return facts_;
    }
    const ElfFile* first = machine_.elf.get(program_.empty() ? found_.library : program_);
    architecture_ = first != nullptr ? first->machine : host_machine();
    facts_.node.machine = machine_name(architecture_);
    if (program_.empty()) follow_shadowing();

    // Settings change what is loaded, and what is loaded says where more settings are. Each round
    // that changes the environment is followed by another.
    constexpr int kMostRounds = 5;
    for (int round = 1;; ++round) {
      Loader loader(machine_, environment_, architecture_);
      std::optional<Mpi> mpi = load(loader);
      if (round < kMostRounds && adjust_environment(loader, mpi)) continue;
      if (mpi) collect(loader, *mpi, resources);
      facts_.libraries = loader.libraries();
      facts_.mpi = std::move(mpi);
      return facts_;
    }
  }

 private:
  void read_variables() {
    const Settings on_line = launch_line_settings(target_.launcher);
    std::for_each(on_line.rbegin(), on_line.rend(),
                  [&](const Setting& setting) { add_weaker_setting(facts_, setting); });
    for (const auto& [name, value] : environment_) add_weaker_setting(facts_, {name, value});
    for (const Setting& setting : on_line) environment_.set(setting.name, setting.value);
  }

  /// A program that the wrapper builds asks for the library by name, and may be given another.
  void follow_shadowing() {
    const ElfFile* named = machine_.elf.get(found_.library);
    if (named == nullptr || named->soname.empty()) return;
    if (environment_.get("LD_LIBRARY_PATH").empty() && environment_.get("LD_PRELOAD").empty())
      return;
    Loader loader(machine_, environment_, architecture_);
    loader.start("");
    const int index = loader.open(std::string(named->soname), kNoLibrary);
    const Library& other = loader.library(index);
    if (!other.found() || loader.file(index) == named ||
        (other.via != Via::ld_library_path && other.via != Via::preload))
      return;
    shadowed_by_ = other.path;
    if (target_.mpi.empty()) found_.library = other.path;
  }

  std::optional<Mpi> load(Loader& loader) {
    int library = kNoLibrary;
    if (program_.empty()) {
      loader.start("");
      library = loader.open(found_.library, kNoLibrary);
    } else {
      facts_.program = load_program(loader, program_, environment_);
      // The first that the loader meets provides the symbols, unless only a profiler brought it.
      std::vector<int> order = closure(loader.libraries(), 0);
      for (int index = 0; index < static_cast<int>(loader.libraries().size()); ++index)
        add_once(order, index);
      const auto first = std::find_if(order.begin(), order.end(), [&](int index) {
        return is_mpi_library(loader.library(index).name, loader.file(index));
      });
      if (first != order.end()) library = *first;
    }
    if (library != kNoLibrary && loader.library(library).role != Role::program)
      loader.library(library).role = Role::mpi;
    if (loader.file(library) == nullptr) return std::nullopt;
    Mpi mpi = identify_mpi(loader, library);
    mpi.found_by = program_.empty() ? found_.found_by : program_;
    mpi.shadowed_by = shadowed_by_;
    return mpi;
  }

  [[nodiscard]] bool under_prrte(const Mpi& mpi) const {
    if (Version::parse(mpi.version).major < 5) return false;
    if (target_.launcher.empty())
      return !has(std::array{Scheduler::slurm, Scheduler::flux}, facts_.node.allocation);
    return std::ranges::any_of(target_.launcher, [](const std::string& word) {
      return starts_with_any(file_name(word), {"mpirun", "mpiexec", "prterun"});
    });
  }

  /// Returns whether it changed anything.
  bool adjust_environment(const Loader& loader, const std::optional<Mpi>& mpi) {
    Change change;
    if (mpi) {
      change = missing_activation(loader, *mpi, environment_);
    } else if (!target_.mpi.empty() && !found_.library.empty() && facts_.activation.empty()) {
      // The program does not find its MPI, and the user said where it is.
      change.env.emplace_back("LD_LIBRARY_PATH",
                              environment_.appended("LD_LIBRARY_PATH", parent_of(found_.library)));
    }
    environment_.apply(change);
    append(facts_.activation.env, change.env);
    if (!change.empty()) return true;
    if (!mpi || !mpi->is_openmpi() || std::exchange(mca_files_read_, true)) return false;
    const Words before = environment_.assignments();
    read_mca_files(facts_, files_, openmpi_directories(loader, *mpi, environment_),
                   under_prrte(*mpi), environment_);
    return environment_.assignments() != before;
  }

  void collect(Loader& loader, Mpi& mpi, const Resources& resources) {
    facts_.interposers = find_interposers(loader, mpi.library);
    if (facts_.program && machine_.elf.get(found_.library) != loader.file(mpi.library)) {
      facts_.program->mpi_on_path = found_.library;
    }
    if (mpi.is_openmpi()) {
      collect_openmpi(facts_, mpi, loader, environment_);
    } else {
      collect_mpich_family(facts_, mpi, loader, environment_);
    }
    collect_libfabric_providers(loader, environment_);
    collect_ucx(facts_, loader, environment_);
    // Open MPI 4, Intel MPI and the probe open the driver at run time.
    const int runtime = loader.find_loaded("libopen-pal");
    const int driver = loader.open("libcuda.so.1", runtime != kNoLibrary ? runtime : mpi.library);
    const std::string real(file_name(files_.real_path(loader.library(driver).path)));
    if (real.starts_with("libcuda.so.") && !real.starts_with("libcuda.so.1"))
      facts_.node.libcuda_version = real.substr(real.find(".so.") + 4);
    if (has(mpi.gpu_code, Backend::level_zero)) loader.open("libze_loader.so.1", mpi.library);
    check_libraries(loader, mpi);
    if (facts_.question.depth != Depth::files) find_unemulated(loader, resources);

    Environment of_launcher = user_environment_;
    of_launcher.apply(facts_.activation);
    find_launchers(facts_, machine_, mpi, target_.launcher, found_.launcher, of_launcher);
  }

  void check_libraries(Loader& loader, const Mpi& mpi) const {
    std::vector<int> globals{mpi.library};
    if (facts_.program) globals.push_back(0);
    for (const Interposer& interposer : facts_.interposers) globals.push_back(interposer.library);
    // Open MPI opens plug-ins into the global scope, and one may rely on what another brought.
    for (int index = 0; const Library& library : loader.libraries()) {
      if (library.name.starts_with("libmca_common_")) globals.push_back(index);
      ++index;
    }
    for (int index = 0; index < static_cast<int>(loader.libraries().size()); ++index) {
      Library& library = loader.library(index);
      if (!library.found()) continue;
      if (library.role == Role::gpu_driver) library.stub = is_stub(loader, index);
      const bool is_shared_program =
          library.role == Role::program && !loader.file(index)->has_interpreter;
      if (library.role != Role::other && !library.is_gpu() && !is_shared_program)
        loader.check_symbols(index, globals);
    }
  }

  /// A module that cannot link against the emulator is dropped in silence, as if the MPI were
  /// unaware.
  void find_unemulated(const Loader& loader, const Resources& resources) {
    const FileSystem own_files;
    ElfCache own(own_files);
    Words stand_ins = resources.emulated_driver(Backend::cuda);
    append(stand_ins, resources.emulated_driver(Backend::rocm));
    for (const Library& library : loader.libraries()) {
      if (library.role == Role::gpu_runtime)
        append(stand_ins, resources.emulated_runtime(library.name));
    }
    for (int index = -1; const Library& library : loader.libraries()) {
      ++index;
      if (!library.found() || library.is_gpu() || library.role == Role::other ||
          library.role == Role::program)
        continue;
      for (const std::string_view symbol : loader.file(index)->imports()) {
        if (backend_of_symbol(symbol).value_or(Backend::level_zero) == Backend::level_zero)
          continue;
        const bool emulated =
            std::any_of(stand_ins.begin(), stand_ins.end(), [&](const std::string& path) {
              return own.get(path) != nullptr && own.get(path)->defines(symbol);
            });
        if (!emulated) add_once(facts_.unemulated, std::string(symbol));
      }
    }
  }

  const Target& target_;
  const Environment& user_environment_;
  Environment environment_;  ///< as a rank would have it
  FileSystem files_;
  Machine machine_{files_};
  Facts facts_;
  FoundMpi found_;
  std::string program_;
  std::string shadowed_by_;
  int architecture_ = EM_NONE;
  bool mca_files_read_ = false;
};

}  // namespace

Facts collect_facts(const Target& target, const Environment& environment,
                    const Resources& resources) {
  Facts facts = Inspection(target, environment).run(resources);
  // The rules ask only whether there is a remote shell.
  for (Setting& setting : facts.settings) {
    if (names_a_remote_shell(setting.name)) setting.value = without_arguments(setting.value);
  }
  return facts;
}

}  // namespace gmd::inline inspect
