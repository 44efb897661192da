#include "survey/survey.h"

#include <mutex>
#include <set>

#include "diagnose/diagnose.h"
#include "examine/examine.h"
#include "inspect/find_mpi.h"
#include "model/capability.h"
#include "model/errors.h"
#include "survey/modules.h"
#include "survey/parallel.h"
#include "survey/trees.h"

namespace gmd::inline survey {
namespace {

void find_library(Candidate& candidate, const Environment& environment) {
  if (!candidate.problem.empty()) return;
  const FileSystem files;
  Machine machine(files);
  try {
    candidate.library =
        files.real_path(find_named_mpi(machine, candidate.location, environment).library);
    if (candidate.library.empty() && candidate.promised)
      candidate.problem = "no MPI library belongs to " + candidate.location;
  } catch (const InputError& error) {
    candidate.problem = error.what();
  }
}

std::string name_of_candidate(const Candidate& candidate) {
  if (!candidate.modules.empty()) return join(candidate.modules, " ");
  if (!candidate.library.empty()) return prefix_of_library(FileSystem(), candidate.library);
  const std::string directory = parent_of(candidate.location);
  return file_name(directory) == "bin" ? parent_of(directory) : candidate.location;
}

/// Every module stays, since its settings may change the verdict.
void drop_repeats(Candidates& candidates) {
  std::set<std::string> seen;
  std::erase_if(candidates, [&](const Candidate& one) {
    if (one.library.empty() && one.problem.empty()) return true;
    const bool is_new =
        seen.insert(one.library.empty() ? name_of_candidate(one) : one.library).second;
    return !is_new && one.modules.empty();
  });
}

/// What a search came across is not the user's choice, as a module or an entry of PATH is.
void keep_from_running(Candidate& candidate, Words& problems) {
  if (candidate.origin == Origin::module || candidate.origin == Origin::path ||
      candidate.library.empty())
    return;
  const FileSystem files;
  for (const std::string& path :
       {candidate.library, prefix_of_library(files, candidate.library) + "/bin"}) {
    candidate.open_to_others = files.writable_by_others(path);
    if (candidate.open_to_others.empty()) continue;
    problems.push_back(name_of_candidate(candidate) +
                       " was only read, since another user can write to " +
                       candidate.open_to_others + ". To run it, name it with --mpi");
    return;
  }
}

Installation examine_candidate(const Candidate& candidate, const Question& question,
                               const Environment& environment, const Resources& resources,
                               const Progress& progress) {
  Installation installation{
      name_of_candidate(candidate), candidate.origin, candidate.modules, {}, candidate.problem};
  Question asked = question;
  if (!candidate.open_to_others.empty()) asked.depth = Depth::files;
  try {
    if (installation.problem.empty())
      installation.report = examine_mpi(
          {asked, candidate.location}, candidate.environment ? *candidate.environment : environment,
          resources, progress);
  } catch (const InputError& error) {
    installation.problem = error.what();
  } catch (const std::logic_error& error) {  // a rule's own fault costs only this row
    installation.problem = error.what();
  }
  Report& report = installation.report;
  if (report.facts.mpi) return installation;
  if (installation.problem.empty()) installation.problem = candidate.location + " cannot be loaded";
  report.facts.question = question;
  report.facts.sought = {installation.name};
  report.diagnosis = make_diagnosis(report.facts);
  return installation;
}

bool judged_alike(const Report& left, const Report& right) {
  const auto answers_of = [](const Report& report) {
    return [&report](const BackendDiagnosis& one) {
      return std::tuple(capability(report, one).verdict, one.evidence, one.built.answer,
                        one.usable_here.answer, one.within_node.verdict, one.between_nodes.verdict,
                        one.predicted_operations);
    };
  };
  return std::ranges::equal(left.diagnosis.backends, right.diagnosis.backends, {}, answers_of(left),
                            answers_of(right));
}

/// Modules of one library share a row, unless that would give one of them another's verdict.
std::vector<Installation> merge(const Candidates& candidates, std::vector<Installation> examined) {
  std::vector<Installation> rows;
  std::map<std::string, std::vector<std::size_t>> rows_of_library;
  std::map<std::string, int> uses_of_name;
  for (std::size_t i = 0; i < examined.size(); ++i) {
    Installation& one = examined[i];
    const std::string& library = candidates[i].library;
    std::vector<std::size_t>& others = rows_of_library[library];
    const auto same = std::find_if(others.begin(), others.end(), [&](std::size_t row) {
      return one.problem.empty() && judged_alike(rows[row].report, one.report);
    });
    if (same != others.end()) {
      rows[*same].aliases.push_back(one.name);
      continue;
    }
    ++uses_of_name[one.name];
    if (one.problem.empty()) others.push_back(rows.size());
    rows.push_back(std::move(one));
  }
  // One prefix, such as /usr, can hold several.
  for (Installation& row : rows) {
    const Facts& facts = row.report.facts;
    if (uses_of_name[row.name] > 1 && facts.mpi)
      row.name = at(facts.libraries, facts.mpi->library).path;
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Installation& left, const Installation& right) {
                     return std::pair(left.modules.empty(), std::string_view(left.name)) <
                            std::pair(right.modules.empty(), std::string_view(right.name));
                   });
  return rows;
}

Candidates search_machine(const Question& question, const Environment& environment,
                          const Progress& progress, Words& problems) {
  Candidates candidates;
  const std::chrono::seconds deadline(question.timeout_seconds);
  if (auto system = ModuleSystem::find(environment, deadline, progress)) {
    candidates = search_modules(std::move(*system), problems);
  } else if (!environment.get("MODULEPATH").empty()) {
    problems.emplace_back("MODULEPATH is set, but neither LMOD_CMD nor MODULES_CMD is a program");
  }
  progress("searching PATH, conda, Spack and EasyBuild");
  append(candidates, search_usual_places(environment, problems));
  return candidates;
}

}  // namespace

Survey survey_mpis(const Words& directories, const Question& question,
                   const Environment& environment, const Resources& resources,
                   const Progress& progress) {
  Survey result;
  progress("searching for MPIs");
  Candidates candidates = directories.empty()
                              ? search_machine(question, environment, progress, result.problems)
                              : search_directories(directories, result.problems);
  for_each_index(candidates.size(), worker_count(),
                 [&](std::size_t index) { find_library(candidates[index], environment); });
  drop_repeats(candidates);
  for (Candidate& candidate : candidates) {
    if (question.depth != Depth::files) keep_from_running(candidate, result.problems);
  }

  std::vector<Installation> examined(candidates.size());
  std::mutex one_line;
  // Launches take turns: side by side they would compete for the GPU, and end each other's ranks.
  const std::size_t workers = question.depth == Depth::files ? worker_count() : 1;
  for_each_index(candidates.size(), workers, [&](std::size_t index) {
    const auto show = [&](const std::string& activity) {
      const std::scoped_lock lock(one_line);
      progress(std::to_string(index + 1) + " of " + std::to_string(candidates.size()) + ": " +
               activity);
    };
    show(name_of_candidate(candidates[index]));
    examined[index] = examine_candidate(candidates[index], question, environment, resources, show);
  });
  result.installations = merge(candidates, std::move(examined));
  return result;
}

}  // namespace gmd::inline survey
