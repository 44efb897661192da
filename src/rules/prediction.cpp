#include "rules/prediction.h"

#include "rules/descriptors.h"

namespace gmd::inline rules {
namespace {

void check_launch_line(Prediction& prediction, const Facts& facts) {
  const auto refuses = type_of(facts.launcher.kind).refuses_line;
  if (const std::string why = refuses != nullptr ? refuses(facts) : ""; !why.empty()) {
    prediction.put_in_doubt({.id = FindingId::setting_invalid,
                             .summary = "The launcher can refuse this line: " + why,
                             .evidence = {{join_shell(facts.launcher.words)}},
                             .fix = {"Correct the line."}});
  }
  if (!facts.launcher.container.empty()) {
    prediction.put_in_doubt(
        {.id = FindingId::container_mpi_not_tested,
         .summary =
             "The launch line starts ranks in a container, whose files and variables were not read",
         .evidence = {{join_shell(facts.launcher.words)}},
         .fix = {"Test with --depth live, or read the unpacked image with --sysroot."}});
  }
  Words line = facts.launcher.words;
  append(line, facts.launcher.implied);
  for (const Setting& setting : removed_by_launch_line(line, facts.settings)) {
    prediction.put_in_doubt({.id = FindingId::setting_not_forwarded,
                             .summary = "The launch line keeps " + setting.name + " from the ranks",
                             .evidence = {evidence_of(setting)},
                             .fix = {"Set it on the launch line, or let the line pass it on."}});
  }
}

/// A node with this backend's GPU need not have another vendor's driver.
void check_other_drivers(Prediction& prediction, const Facts& facts, Backend backend) {
  const Library* driver = find_needed(facts.libraries, facts.mpi.value().library, [&](auto& one) {
    return one.role == Role::gpu_driver && !one.found() && backend_of_library(one.name) != backend;
  });
  if (driver == nullptr || prediction.verdict() == Verdict::no) return;
  prediction.put_in_doubt(
      {.id = FindingId::library_not_loadable,
       .summary = formatted("The MPI also links {}, of another vendor, and cannot start without it",
                            driver->name),
       .evidence = {evidence_of(facts.libraries, *driver)},
       .fix = {"Install that library on these nodes too, or use a build for one vendor."}});
}

void check_process(Prediction& prediction, const Facts& facts, const Mpi& mpi) {
  if (const auto failure = load_failure(facts.libraries, mpi.library))
    prediction.put_in_doubt(*failure);
  for (const Interposer& interposer : facts.interposers) {
    const Library& library = at(facts.libraries, interposer.library);
    if (library.role == Role::mpi && mpi.abi != Abi::standard) {
      prediction.put_in_doubt(
          {.id = FindingId::two_mpis_in_process,
           .summary = "The process would load two MPI libraries",
           .evidence = {evidence_of(facts.libraries, at(facts.libraries, mpi.library)),
                        evidence_of(facts.libraries, library)},
           .fix = {"Build every library against one MPI. -v shows who asks for each."}});
    } else if (library.role == Role::profiler && interposer.abi && *interposer.abi != mpi.abi) {
      prediction.put_in_doubt(
          {.id = FindingId::profiler_abi_mismatch,
           .summary = formatted("{} wraps MPI calls, but was built for another MPI's ABI",
                                file_name(library.path)),
           .evidence = {evidence_in(library.path,
                                    formatted("{} ABI, under an MPI with the {} ABI",
                                              name_of(*interposer.abi), name_of(mpi.abi)))},
           .fix = {
               library.via == Via::preload
                   ? "Take it out of LD_PRELOAD (unload its module), or use its build for this MPI."
                   : "Link the program without it, or with its build for this MPI."}});
    }
  }
}

void check_settings_files(Prediction& prediction, const Facts& facts) {
  for (const FileProblem& problem : facts.problems) {
    if (problem.stops_launch) {
      prediction.put_in_doubt(
          {.id = FindingId::setting_invalid,
           .summary = "mpirun refuses a file of --tune, and starts no job",
           .evidence = {{problem.what, problem.path, problem.line}},
           .fix = {"In that file, write NAME=VALUE without spaces, once for each name."}});
      continue;
    }
    const Finding finding{
        .id = FindingId::file_not_readable,
        .summary = problem.hides_settings ? "A settings file could not be evaluated"
                                          : "A settings file is skipped, by the MPI too",
        .evidence = {evidence_in(problem.path, problem.what)},
        .fix = {problem.line > 0
                    ? "Run the tool itself in the container."
                    : "Make it an ordinary, readable file, or test with --depth live."}};
    if (problem.hides_settings) prediction.put_in_doubt(finding);
    if (!problem.hides_settings) prediction.notes.push_back(finding);
  }
}

/// The library's own answers can only lower a prediction: a yes from them proves nothing.
void check_queries(Prediction& prediction, const Facts& facts, Backend backend) {
  if (prediction.enabled.answer != Answer::yes) return;
  std::string denial;
  const RankLog* query = answered_query(facts, Purpose::mpi_query, backend);
  if (query != nullptr && query->claim == false)
    denial = "the library's query says that support is off";
  for (const Run& run : facts.runs) {
    if (backend == Backend::cuda && run.info && run.info->cuda_support == false)
      denial = formatted("{} shows that it is off", product_of(*facts.mpi).names.info_program);
  }
  if (denial.empty()) return;
  prediction.enabled = {Answer::unknown, {denial}};
  prediction.put_in_doubt({.id = FindingId::prediction_contradicted,
                           .summary = "The files say that support is on, but " + denial,
                           .fix = {"Settle it with transfers: --depth live."}});
}

}  // namespace

void Path::take_detour(Detour detour) {
  route = detour.is_certain || route == Route::staged ? Route::staged : Route::unknown;
  detours.push_back(std::move(detour));
}

void Path::stage(std::string why) {
  route = Route::staged;
  why_staged = std::move(why);
}

void Path::forget_route() {
  route = Route::unknown;
  detours.clear();
  why_staged.clear();
}

void Path::set_all(Answer answer) {
  point_to_point = local_copies = reductions = answer;
  others.clear();
}

void Path::set(std::initializer_list<Operation> operations, Answer answer) {
  for (const Operation operation : operations) others[operation] = answer;
}

void Path::set(Family family, Answer answer) {
  for (const Operation operation : all_of<Operation>()) {
    if (row_of(operation).family == family && !is_core(operation)) others[operation] = answer;
  }
}

void Path::doubt(Family family) {
  for (const Operation operation : all_of<Operation>()) {
    if (row_of(operation).family == family && !is_core(operation) &&
        answer(operation) == Answer::yes)
      others[operation] = Answer::unknown;
  }
}

void Path::offer_slower_route(const Facts& facts, const std::string& name,
                              const std::string& value) {
  const Change change = fix_by_setting("", name, value, find_setting(facts.settings, name)).change;
  if (!change.empty()) slower_routes.push_back(change);
}

void Path::put_in_doubt(Finding cause) {
  for (Answer* answer : {&point_to_point, &local_copies, &reductions}) {
    *answer = std::min(*answer, Answer::unknown);
  }
  causes.push_back(std::move(cause));
}

Verdict Path::verdict() const {
  if (point_to_point != Answer::yes)
    return point_to_point == Answer::no ? Verdict::no : Verdict::unknown;
  const Answer collectives = std::min({local_copies, reductions, mixed_sends});
  if (collectives == Answer::no) return Verdict::partial;
  return collectives == Answer::yes ? Verdict::yes : Verdict::unknown;
}

Answer Path::answer(Operation operation) const {
  const Answer with_copies = std::min(point_to_point, local_copies);
  if (const auto known = others.find(operation); known != others.end())
    return known->second == Answer::yes ? with_copies : known->second;
  switch (row_of(operation).family) {
    case Family::sends:
      return std::min(point_to_point, operation == Operation::send_recv
                                          ? mixed_sends
                                          : std::max(mixed_sends, Answer::unknown));
    case Family::broadcasts: return point_to_point;
    case Family::movement: return with_copies;
    case Family::reductions: return std::min(reductions, std::max(point_to_point, Answer::unknown));
    // The MPI's own code moves these, and may stage them for a transport that cannot.
    case Family::local_copies:
    case Family::datatypes:
    case Family::files:
    case Family::deferred_reductions:
    case Family::local_reductions:
    case Family::accumulates: return std::min(local_copies, Answer::unknown);
    case Family::one_sided: break;
  }
  return std::min(std::max(point_to_point, local_copies), Answer::unknown);
}

const Path& Prediction::worse_path() const {
  return fails(between.verdict()) && between.verdict() < within.verdict() ? between : within;
}

OperationAnswers Prediction::operations() const {
  OperationAnswers answers;
  for (const Operation operation : all_of<Operation>()) {
    answers[operation] =
        between.answer(operation) == Answer::no ? Answer::no : within.answer(operation);
  }
  return answers;
}

void Prediction::add_cause(const Finding& cause) {
  for (Path* path : paths()) path->causes.push_back(cause);
}

void Prediction::put_in_doubt(const Finding& cause) {
  for (Path* path : paths()) path->put_in_doubt(cause);
}

Prediction predict(const Facts& facts, Backend backend) {
  Prediction prediction = predict_by_rules(facts, backend);
  if (facts.mpi) doubt_unknown_settings(prediction, facts);
  return prediction;
}

Prediction predict_by_rules(const Facts& facts, Backend backend) {
  if (!facts.mpi) return {};
  Prediction prediction = product_of(*facts.mpi).predict(facts, backend);
  for (const Operation operation : all_of<Operation>()) {
    if (!has(facts.mpi->missing_calls, row_of(operation).call())) continue;
    for (Path* path : prediction.paths()) path->set({operation}, Answer::unknown);
  }
  check_process(prediction, facts, *facts.mpi);
  check_settings_files(prediction, facts);
  check_launch_line(prediction, facts);
  check_other_drivers(prediction, facts, backend);
  check_queries(prediction, facts, backend);
  return prediction;
}

const RankLog* answered_query(const Facts& facts, Purpose purpose, Backend backend) {
  for (const Run& run : facts.runs) {
    if (run.purpose != purpose || run.backend != backend || run.ranks.empty()) continue;
    const RankLog& rank = run.ranks.front();
    const bool trusted = rank.device && rank.device->status == DeviceStatus::ready &&
                         rank.gaps.empty() && !rank.records_lost &&
                         (!rank.device->emulated || facts.unemulated_of(backend).empty());
    if (trusted) return &rank;
  }
  return nullptr;
}

}  // namespace gmd::inline rules
