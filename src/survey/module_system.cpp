#include "survey/module_system.h"

#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "privacy/secrets.h"
#include "survey/candidate.h"
#include "survey/parallel.h"
#include "system/file_system.h"
#include "system/process.h"

namespace gmd::inline survey {
namespace {

constexpr std::size_t kLargestListing = 128 * kMiB;
constexpr std::size_t kLargestEnvironment = 4 * kMiB;
constexpr std::size_t kDeepestHierarchy = 4;

/// Takes the module command, an action, and modules. Environment Modules exits with 0 after a
/// failed load, and only the code that it prints fails.
constexpr const char* kEvaluate = R"(gmd_command=$1 gmd_action=$2; shift 2
for gmd_module; do
  gmd_code=$("$gmd_command" sh "$gmd_action" ${gmd_module:+"$gmd_module"}) || exit
  eval "$gmd_code" >&2 || exit
done
exec /usr/bin/env -0)";

std::string problem_of(const JobResult& result, const std::string& messages) {
  if (result.ending == Ending::timed_out) return "it did not end in time (see --timeout)";
  if (result.ending == Ending::stopped) return "it wrote too much";
  if (result.ending == Ending::not_started) return std::strerror(result.status);
  if (result.ending == Ending::exited && result.status == 0) return "";
  Words words = split(messages, " \t\r\n");
  words.resize(std::min<std::size_t>(words.size(), 40));
  return words.empty() ? "it ended with status " + std::to_string(result.status) : join(words, " ");
}

bool offers_mpi(const std::string& directory) {
  const FileSystem files;
  const auto names = {"/mpicc",     "/mpirun",       "/mpiexec",
                      "/libmpi.so", "/libmpi.so.12", "/libmpi.so.40"};
  return std::any_of(names.begin(), names.end(),
                     [&](const char* name) { return files.exists(directory + name); });
}

bool may_be_mpi(const nlohmann::json& module, const std::string& name) {
  if (names_an_mpi(name.substr(0, name.rfind('/'))) || lower(module.value("family", "")) == "mpi")
    return true;
  for (const char* key : {"pathA", "lpathA"}) {
    if (!module.contains(key)) continue;
    for (const auto& directory : module[key].items()) {
      if (offers_mpi(directory.key())) return true;
    }
  }
  return false;
}

/// Tcl is not evaluated here, so any mention of an MPI or of a directory with one counts.
bool may_be_mpi(const std::string& name, const std::string& modulefile) {
  if (names_an_mpi(name)) return true;
  const Words words = split(modulefile, " \t\r\n\"{}:");
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return names_an_mpi(word) ||
           (word.starts_with('/') && (offers_mpi(word) || offers_mpi(word + "/bin")));
  });
}

}  // namespace

std::optional<ModuleSystem> ModuleSystem::find(const Environment& environment,
                                               std::chrono::seconds deadline,
                                               const Progress& progress) {
  if (environment.get("MODULEPATH").empty()) return std::nullopt;
  const FileSystem files;
  const std::string home = environment.get("MODULESHOME");
  for (const std::string& command : {environment.get("LMOD_CMD"),
                                     environment.get("MODULES_CMD"),
                                     home + "/libexec/lmod",
                                     home + "/libexec/modulecmd.tcl",
                                     home + "/bin/modulecmd",
                                     files.which("modulecmd", environment.get("PATH")),
                                     {"/usr/share/lmod/lmod/libexec/lmod"}}) {
    if (!files.is_executable(command)) continue;
    ModuleSystem system;
    system.command_ = command;
    system.is_lmod_ = files.is_executable(parent_of(command) + "/spider");
    system.environment_ = environment;
    system.environment_.unset("BASH_ENV");
    system.deadline_ = deadline;
    system.progress_ = progress;
    return system;
  }
  return std::nullopt;
}

std::vector<ModuleSystem::Output> ModuleSystem::run(const std::vector<Words>& commands,
                                                    const Environment& environment) const {
  const std::size_t limit = commands.size() == 1 ? kLargestListing : kLargestEnvironment;
  const InterruptGuard guard;
  const Secrets secrets(environment, {});
  std::vector<Output> outputs(commands.size());
  // Module commands mostly wait for files, so more of them run than there are cores.
  const std::size_t batch = 2 * worker_count();
  for (std::size_t first = 0; first < commands.size(); first += batch) {
    progress_(commands.size() == 1 ? "asking the module system"
                                   : "loading modules: " + std::to_string(first) + " of " +
                                         std::to_string(commands.size()));
    std::vector<Job> jobs;
    for (std::size_t i = first; i < std::min(first + batch, commands.size()); ++i) {
      const auto keep = [&output = outputs[i], limit](Stream stream, std::string_view piece) {
        std::string& text = stream == Stream::output ? output.text : output.messages;
        text += piece.substr(0, limit - text.size());
        if (text.size() == limit) output.problem = "it wrote too much";
        return text.size() == limit;
      };
      jobs.push_back({commands[i], environment, deadline_, keep});
    }
    const std::vector<JobResult> results = run_jobs(jobs);
    InterruptGuard::throw_if_interrupted();
    for (std::size_t i = 0; i < results.size(); ++i) {
      Output& output = outputs[first + i];
      if (output.problem.empty())
        output.problem =
            problem_of(results[i], secrets.hide_in_output(output.messages.substr(0, 4096)));
    }
  }
  return outputs;
}

std::vector<LoadedModules> ModuleSystem::evaluate(const char* action,
                                                  const std::vector<ModuleChain>& chains) const {
  std::vector<Words> commands;
  for (const ModuleChain& chain : chains) {
    commands.push_back({"/bin/bash", "--norc", "-c", kEvaluate, "bash", command_, action});
    append(commands.back(), chain);
  }
  std::vector<LoadedModules> results;
  for (const Output& output : run(commands, environment_))
    results.push_back({Environment::of(split(output.text, {"\0", 1})), output.problem});
  return results;
}

void ModuleSystem::purge(Words& problems) {
  if (environment_.get("LOADEDMODULES").empty()) return;
  LoadedModules purged = evaluate("purge", {ModuleChain{""}}).front();
  if (purged.problem.empty()) {
    environment_ = std::move(purged.environment);
  } else {
    problems.push_back("module purge failed: " + purged.problem);
  }
}

std::vector<LoadedModules> ModuleSystem::load(const std::vector<ModuleChain>& chains) const {
  return evaluate("load", chains);
}

std::vector<ModuleChain> ModuleSystem::list_possible_mpis(Words& problems) const {
  std::vector<ModuleChain> chains = is_lmod_ ? ask_spider(problems) : follow_module_paths(problems);
  std::sort(chains.begin(), chains.end());
  chains.erase(std::unique(chains.begin(), chains.end()), chains.end());
  return chains;
}

std::vector<ModuleChain> ModuleSystem::ask_spider(Words& problems) const {
  const Words command{parent_of(command_) + "/spider", "-o", "spider-json",
                      environment_.get("MODULEPATH")};
  Output listing = run({command}, environment_).front();
  std::vector<ModuleChain> chains;
  try {
    // A modulefile can print, and that comes before the listing.
    const Words lines = split(listing.text, "\n");
    for (const auto& versions : nlohmann::json::parse(lines.empty() ? "" : lines.back())) {
      for (const auto& module : versions) {
        const std::string name = module.at("fullName");
        if (!may_be_mpi(module, name)) continue;
        auto ways = module.value("parentAA", std::vector<ModuleChain>{});
        if (ways.empty()) ways.emplace_back();
        for (ModuleChain& chain : ways) {
          chain.push_back(name);
          chains.push_back(std::move(chain));
        }
      }
    }
  } catch (const nlohmann::json::exception&) {
    if (listing.problem.empty()) listing.problem = "its listing cannot be read";
  }
  if (!listing.problem.empty()) problems.push_back("Lmod's spider failed: " + listing.problem);
  return chains;
}

/// Environment Modules shows what is behind a compiler only once that is loaded.
std::vector<ModuleChain> ModuleSystem::follow_module_paths(Words& problems) const {
  std::vector<ModuleChain> chains;
  std::set<std::string> listed;
  std::vector<std::pair<ModuleChain, std::string>> pending{{{}, environment_.get("MODULEPATH")}};
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const auto [parents, module_path] = pending[next];
    Words directories = split(module_path, ":");
    std::erase_if(directories, [&](const std::string& one) { return !listed.insert(one).second; });
    if (directories.empty()) continue;
    Environment narrowed = environment_;
    narrowed.set("MODULEPATH", join(directories, ":"));
    const Output listing = run({{command_, "sh", "-t", "avail"}}, narrowed).front();
    if (!listing.problem.empty()) problems.push_back("module avail failed: " + listing.problem);
    std::vector<ModuleChain> gateways;
    std::string directory;
    for (const std::string& line : split(listing.messages, "\r\n")) {
      if (line.ends_with(':')) directory = line.substr(0, line.size() - 1);
      const std::string name = line.substr(0, line.find_first_of("( "));
      const std::string modulefile = FileSystem().text(directory + '/' + name);
      if (modulefile.empty()) continue;
      ModuleChain chain = parents;
      chain.push_back(name);
      if (may_be_mpi(name, modulefile)) chains.push_back(chain);
      if (chain.size() < kDeepestHierarchy &&
          (contains(modulefile, "MODULEPATH") || contains(modulefile, "module use")))
        gateways.push_back(chain);
    }
    const std::vector<LoadedModules> opened = load(gateways);
    for (std::size_t i = 0; i < opened.size(); ++i) {
      if (!opened[i].problem.empty())
        problems.push_back("module load " + join(gateways[i], " ") +
                           " failed: " + opened[i].problem);
      pending.emplace_back(gateways[i], opened[i].environment.get("MODULEPATH"));
    }
  }
  return chains;
}

}  // namespace gmd::inline survey
