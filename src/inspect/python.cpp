#include "inspect/python.h"

#include "inspect/abi.h"

namespace gmd::inline inspect {
namespace {

struct Installation {
  std::string version;  ///< "python3.12"
  Words prefixes;  ///< the virtual environment, the user's and the interpreter's own, as visible
};

Installation installation_of(const FileSystem& files, const std::string& interpreter,
                             const Environment& environment) {
  const std::string real = files.real_path(interpreter);
  const std::string venv = parent_of(parent_of(interpreter));
  const std::string configuration = files.text(venv + "/pyvenv.cfg");
  Installation python{std::string(file_name(real))};
  if (!configuration.empty()) python.prefixes.push_back(venv);
  if (configuration.empty() ||
      contains(lower(configuration), "include-system-site-packages = true")) {
    const std::string user = environment.get("PYTHONUSERBASE");
    if (environment.get("PYTHONNOUSERSITE").empty()) {
      python.prefixes.push_back(user.empty() ? environment.get("HOME") + "/.local" : user);
    }
    python.prefixes.push_back(parent_of(parent_of(real)));
  }
  // A copied interpreter does not say its version, but its library directory does.
  for (const std::string& name :
       contains(python.version, ".") ? Words{} : files.list(venv + "/lib")) {
    if (name.starts_with("python3.")) python.version = name;
  }
  return python;
}

std::string find_package(const FileSystem& files, const Installation& python,
                         const Environment& environment) {
  Words directories = split(environment.get("PYTHONPATH"), ":");
  for (const std::string& prefix : python.prefixes) {
    for (const std::string& below : {"/lib/" + python.version + "/site-packages",
                                     "/lib64/" + python.version + "/site-packages",
                                     "/local/lib/" + python.version + "/dist-packages",
                                     std::string("/lib/python3/dist-packages")}) {
      directories.push_back(prefix + below);
    }
  }
  for (const std::string& directory : directories) {
    if (files.is_directory(directory + "/mpi4py")) return normal_path(directory + "/mpi4py");
  }
  return "";
}

/// A wheel has one module for each ABI. It opens the first libmpi that it can, and picks the module
/// that fits.
std::string choose_abi(Loader& loader, int interpreter, const Installation& python,
                       const Environment& environment) {
  if (const std::string named = environment.get("MPI4PY_MPIABI"); !named.empty())
    return mpi4py_abi(named);
  Words places;
  for (const std::string& prefix : python.prefixes) {
    if (prefix != "/usr") places.push_back(prefix + "/lib");
  }
  places.emplace_back();
  if (const std::string* named = environment.find("MPI4PY_LIBMPI"))
    places = split(*named, ":", true);
  const FileSystem& files = loader.machine().files;
  for (const std::string& place : places) {
    const std::string base = place.empty() ? "" : place + '/';
    const bool is_directory = place.empty() || files.is_directory(place);
    for (const std::string& name :
         is_directory ? Words{base + "libmpi.so", base + "libmpi.so.12", base + "libmpi.so.40"}
                      : Words{place}) {
      Loader trial = loader;  // a failed attempt leaves no trace in the process
      if (trial.file(trial.open(name, interpreter)) == nullptr) continue;
      return mpi4py_abi(*loader.file(loader.open(name, interpreter)));
    }
  }
  return "";
}

}  // namespace

std::string import_mpi4py(Loader& loader, int interpreter, const Environment& environment) {
  const FileSystem& files = loader.machine().files;
  const Installation python = installation_of(files, loader.library(interpreter).path, environment);
  const std::string package = find_package(files, python, environment);
  Words modules = files.list(package);
  std::erase_if(modules, [](const std::string& name) {
    return !name.starts_with("MPI.") || !name.ends_with(".so");
  });
  const auto module_starting = [&](const std::string& start) {
    const auto found = std::find_if(modules.begin(), modules.end(),
                                    [&](auto& name) { return name.starts_with(start); });
    return found != modules.end() ? package + '/' + *found : "";
  };
  std::string module;
  for (const char* start : {"MPI.cpython", "MPI.abi3", "MPI.so"}) {
    if (module.empty()) module = module_starting(start);
  }
  if (module.empty() && !modules.empty()) {
    module = module_starting("MPI." + choose_abi(loader, interpreter, python, environment) + '.');
  }
  if (!module.empty()) loader.open(module, interpreter, Via::plugin);
  return module;
}

}  // namespace gmd::inline inspect
