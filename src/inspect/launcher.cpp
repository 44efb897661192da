#include "inspect/launcher.h"

#include "inspect/find_mpi.h"
#include "system/secrets.h"

namespace gmd::inline inspect {
namespace {

/// The line may start with env, timeout or the like, so the first known launcher in it counts.
Launcher describe_line(Machine& machine, const Words& line, const Environment& environment) {
  Launcher launcher{.kind = LauncherKind::other,
                    .given = true,
                    .words = Secrets(environment, line).hide_in_launch_line(line)};
  for (const std::string& word : line) {
    const std::string path =
        word.starts_with('-') ? "" : machine.files.which(word, environment.get("PATH"));
    if (launcher.path.empty()) launcher.path = path;
    if (const LauncherKind kind = launcher_kind(machine, path);
        !path.empty() && kind != LauncherKind::other) {
      launcher.kind = kind;
      launcher.path = path;
      break;
    }
  }
  return launcher;
}

/// Another MPI's launcher starts separate one-rank jobs and reports success, so the kind must fit.
Launcher own_launcher(Machine& machine, const Mpi& mpi, const std::string& preferred,
                      const Environment& environment) {
  if (mpi.vendor == Vendor::cray) return {};  // only a scheduler starts its jobs
  const LauncherKind kind = mpi.is_openmpi() ? LauncherKind::openmpi : LauncherKind::hydra;
  const Words names = mpi.is_openmpi() ? Words{"mpirun.openmpi", "mpirun", "mpiexec"}
                                       : Words{"mpiexec.hydra", "mpiexec", "mpirun"};
  Words directories{mpi.prefix + "/bin", mpi.prefix + "/intel64/bin"};
  append(directories, split(environment.get("PATH"), ":"));
  Words candidates{preferred};
  for (const std::string& directory : directories) {
    for (const std::string& name : names) candidates.push_back(directory + '/' + name);
  }
  for (const std::string& path : candidates) {
    if (machine.files.is_executable(path) && launcher_kind(machine, path) == kind) {
      return {.kind = kind, .path = normal_path(path)};
    }
  }
  return {};
}

/// Inside a step, as in an interactive shell, srun has set the variable itself.
bool chose_pmi(const Environment& environment) {
  return environment.find("SLURM_MPI_TYPE") != nullptr &&
         environment.find("SLURM_STEP_ID") == nullptr;
}

/// The launcher that belongs to the allocation, where it can start this MPI.
Launcher schedulers_launcher(Machine& machine, const Mpi& mpi, Scheduler allocation,
                             const Environment& environment) {
  Words names;
  if (allocation == Scheduler::slurm) names = {"srun"};
  if (allocation == Scheduler::flux) names = {"flux"};
  if (allocation == Scheduler::lsf && mpi.vendor == Vendor::spectrum) names = {"jsrun", "lrun"};
  if (allocation == Scheduler::pbs && !mpi.is_openmpi()) names = {"mpiexec", "aprun"};
  for (const std::string& name : names) {
    const std::string path = machine.files.which(name, environment.get("PATH"));
    const LauncherKind kind = path.empty() ? LauncherKind::other : launcher_kind(machine, path);
    if (kind == LauncherKind::other || kind == LauncherKind::hydra || kind == LauncherKind::openmpi)
      continue;
    return {.kind = kind,
            .path = path,
            .pmi = kind == LauncherKind::srun && !chose_pmi(environment) ? mpi.pmi() : ""};
  }
  return {};
}

/// Hydra's proxy starts before any variable is forwarded, so what it links matters on every node.
void add_notable_libraries(Launcher& launcher, Machine& machine, const std::string& program,
                           const Environment& environment) {
  const ElfFile* elf = machine.elf.get(program);
  if (elf == nullptr) return;
  Loader loader(machine, environment, elf->machine);
  const int self = loader.start(program);
  const auto root = static_cast<int>(launcher.libraries.size());
  launcher.libraries.push_back(
      {.name = program, .path = program, .role = Role::program, .state = FileState::ok});
  for (const int index : closure(loader.libraries(), self)) {
    Library library = loader.library(index);
    if (library.found() && !library.is_gpu() && library.via != Via::ld_library_path) continue;
    library.parent = root;
    library.needs.clear();
    launcher.libraries[static_cast<std::size_t>(root)].needs.push_back(
        static_cast<int>(launcher.libraries.size()));
    launcher.libraries.push_back(library);
  }
}

Launcher with_needs(Launcher launcher, Machine& machine, const Mpi& mpi,
                    const Environment& environment) {
  if (launcher.kind != LauncherKind::openmpi && launcher.kind != LauncherKind::hydra)
    return launcher;
  add_notable_libraries(launcher, machine, launcher.path, environment);
  if (launcher.kind == LauncherKind::hydra) {
    add_notable_libraries(launcher, machine,
                          parent_of(machine.files.real_path(launcher.path)) + "/hydra_pmi_proxy",
                          environment);
  } else if (Version::parse(mpi.version).major < 5) {
    const std::string path = environment.get("PATH");
    launcher.needs_remote_shell =
        machine.files.which("ssh", path).empty() && machine.files.which("rsh", path).empty();
  }
  return launcher;
}

}  // namespace

void find_launchers(Facts& facts, Machine& machine, const Mpi& mpi, const Words& line,
                    const std::string& preferred, const Environment& environment) {
  facts.launcher = with_needs(line.empty() ? own_launcher(machine, mpi, preferred, environment)
                                           : describe_line(machine, line, environment),
                              machine, mpi, environment);
  if (!line.empty()) return;
  const Launcher scheduled = schedulers_launcher(machine, mpi, facts.node.allocation, environment);
  if (scheduled.kind == LauncherKind::none) return;
  const Launcher own = std::exchange(facts.launcher, scheduled);
  // A plug-in that the user chose is part of what is examined.
  if (!chose_pmi(environment)) facts.spare_launcher = own;
}

}  // namespace gmd::inline inspect
