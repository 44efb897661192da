#include "diagnose/prediction.h"

#include "diagnose/vendors/vendors.h"

namespace gmd::inline diagnose {
namespace {

Prediction ask_vendor(const Facts& facts, const Mpi& mpi, Backend backend) {
  switch (mpi.vendor) {
    case Vendor::openmpi: return predict_openmpi(facts, backend);
    case Vendor::spectrum: return predict_spectrum(facts, backend);
    case Vendor::mpich: return predict_mpich(facts, backend);
    case Vendor::mvapich:
      return mpi.product == "MVAPICH2" ? predict_mvapich2(facts, backend)
                                       : predict_mpich(facts, backend);
    case Vendor::intel: return predict_intel(facts, backend);
    case Vendor::cray: return predict_cray(facts, backend);
    case Vendor::parastation: return predict_parastation(facts, backend);
    case Vendor::unknown: break;
  }
  Prediction prediction;
  if (has(mpi.gpu_code, backend)) prediction.built.answer = Answer::yes;
  prediction.add_cause(
      {.id = FindingId::mpi_not_recognised,
       .summary = "This MPI is none that the tool has rules for, so its files predict nothing",
       .evidence = {clue_of(facts.libraries, at(facts.libraries, mpi.library))},
       .fix = {"Test it with transfers: --depth live --launcher \"LAUNCHER -n 2\"."}});
  return prediction;
}

/// A node with this backend's GPU need not have another vendor's driver.
void check_other_drivers(Prediction& prediction, const Facts& facts, Backend backend) {
  const Library* driver = find_needed(facts.libraries, facts.mpi.value().library, [&](auto& one) {
    return one.role == Role::gpu_driver && !one.found() && backend_of_library(one.name) != backend;
  });
  if (driver == nullptr || prediction.verdict() == Verdict::no) return;
  prediction.put_in_doubt(
      {.id = FindingId::library_not_loadable,
       .summary = fmt::format(
           "The MPI also links {}, of another vendor, and cannot start without it", driver->name),
       .evidence = {clue_of(facts.libraries, *driver)},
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
           .evidence = {clue_of(facts.libraries, at(facts.libraries, mpi.library)),
                        clue_of(facts.libraries, library)},
           .fix = {"Build every library against one MPI. -v shows who asks for each."}});
    } else if (library.role == Role::profiler && interposer.abi && *interposer.abi != mpi.abi) {
      prediction.put_in_doubt(
          {.id = FindingId::profiler_abi_mismatch,
           .summary = fmt::format("{} wraps MPI calls, but was built for another MPI's ABI",
                                  file_name(library.path)),
           .evidence = {clue_in(library.path,
                                fmt::format("{} ABI, under an MPI with the {} ABI",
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
        .evidence = {clue_in(problem.path, problem.what)},
        .fix = {"Make it an ordinary, readable file, or test with --depth live."}};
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
      denial = "ompi_info shows opal_cuda_support = false";
  }
  if (denial.empty()) return;
  prediction.enabled = {Answer::unknown, {denial}};
  prediction.put_in_doubt({.id = FindingId::prediction_contradicted,
                           .summary = "The files say that support is on, but " + denial,
                           .fix = {"Settle it with transfers: --depth live."}});
}

}  // namespace

void Path::set_all(Answer answer) {
  point_to_point = local_copies = reductions = nonblocking_reductions = answer;
}

void Path::put_in_doubt(Finding cause) {
  for (Answer* answer : {&point_to_point, &local_copies, &reductions, &nonblocking_reductions}) {
    *answer = std::min(*answer, Answer::unknown);
  }
  causes.push_back(std::move(cause));
}

Verdict Path::verdict() const {
  if (point_to_point != Answer::yes)
    return point_to_point == Answer::no ? Verdict::no : Verdict::unknown;
  const Answer collectives = std::min(local_copies, reductions);
  if (collectives == Answer::no) return Verdict::partial;
  return collectives == Answer::yes ? Verdict::yes : Verdict::unknown;
}

Answer Path::answer(Operation operation) const {
  switch (operation) {
    case Operation::send_recv:
    case Operation::isend_irecv:
    case Operation::persistent:
    case Operation::bcast: return point_to_point;
    case Operation::alltoall:
    case Operation::allgather:
    case Operation::gather:
    case Operation::scatter: return std::min(point_to_point, local_copies);
    case Operation::allreduce:
    case Operation::allreduce_in_place:
    case Operation::reduce:
      return reductions == Answer::no
                 ? Answer::no
                 : std::min(reductions, std::max(point_to_point, Answer::unknown));
    case Operation::iallreduce: return std::min(point_to_point, nonblocking_reductions);
    // The rest differ by version and component. Only an MPI with no GPU path at all is sure to
    // fail.
    default:
      return point_to_point == Answer::no && local_copies == Answer::no ? Answer::no
                                                                        : Answer::unknown;
  }
}

const Path& Prediction::worse_path() const {
  return between.verdict() != Verdict::unknown && between.verdict() < within.verdict() ? between
                                                                                       : within;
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
  if (!facts.mpi) return {};
  Prediction prediction = ask_vendor(facts, *facts.mpi, backend);
  check_process(prediction, facts, *facts.mpi);
  check_settings_files(prediction, facts);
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

}  // namespace gmd::inline diagnose
