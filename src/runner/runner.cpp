#include "runner/runner.h"

#include <deque>
#include <random>

#include "model/report.h"
#include "privacy/secrets.h"
#include "runner/launch_line.h"
#include "runner/probe_command.h"
#include "runner/records.h"
#include "system/file_system.h"
#include "system/process.h"
#include "system/scratch.h"

namespace gmd::inline runner {
namespace {

constexpr std::size_t kMostInfoOutput = 8 * kMiB;

std::string new_nonce() { return std::to_string(std::random_device()()); }

/// One request, from its command line to its record.
class Attempt {
 public:
  Attempt(const Runner& runner, const Facts& facts, const Request& request)
      : runner_(runner),
        facts_(facts),
        request_(request),
        scratch_(runner.environment.get("TMPDIR").empty() ? "/tmp"
                                                          : runner.environment.get("TMPDIR")),
        launch_(activated(facts, runner.environment)) {
    launch_.environment.apply(request.change);
    if (is_launch(request.purpose)) {
      const Launcher& launcher = request.spare_launcher ? facts.spare_launcher : facts.launcher;
      add_launcher(launch_, facts, launcher, runner.user_line, runner.resources, scratch_.path());
      add_launcher_flags(launch_, launcher, request.change.launcher_args);
      for (const std::string& variable : route_log_switches(facts, request))
        launch_.additions.push_back({variable, "rank 0 reports its route between nodes"});
    } else {
      prepare_query();
    }
  }

  [[nodiscard]] const std::string& directory() const { return scratch_.path(); }

  Job job(const Turn& turn) {
    Words command = launch_.words;
    if (request_.purpose != Purpose::info)
      append(command, probe_command(facts_, request_, runner_.resources, nonce_, turn));
    return {command, launch_.environment, std::chrono::seconds(facts_.question.timeout_seconds),
            [this](Stream stream, std::string_view piece) { return take(stream, piece); },
            [this] { return reader_.ranks_are_starting(); }};
  }

  Run finish(const JobResult& result) {
    reader_.finish();
    for (const std::string& path : reader_.scratch_files(facts_.node.host)) {
      if (!was_given(path)) remove_leftover(path, started_);
    }
    const Secrets secrets(runner_.environment, runner_.user_line);
    const std::vector<RankLog> ranks = reader_.ranks();
    note_cpu_copy_limits(ranks);
    const bool own_line = is_launch(request_.purpose) && runner_.user_line.empty();
    return {.purpose = request_.purpose,
            .backend = request_.backend,
            .change = request_.change,
            .command = secrets.hide_in_launch_line(launch_.words),
            .additions = launch_.additions,
            .ranks_asked = own_line ? facts_.node_count() * facts_.ranks_per_node() : 0,
            .ending = result.ending,
            .status = result.status,
            .milliseconds = static_cast<int>(result.duration.count()),
            .output = secrets.hide_in_output(reader_.other_output()),
            .ranks = ranks,
            .info = read_info(),
            .spare_launcher = request_.spare_launcher,
            .nodes = reader_.nodes(),
            .placements = reader_.placements(),
            .timings = reader_.timings(),
            .route_report = reader_.route_report()};
  }

 private:
  [[nodiscard]] std::optional<InfoReport> read_info() const {
    const InfoReport info = product_of(facts_.mpi.value()).read_info(info_output_);
    return info.version.empty() ? std::nullopt : std::optional(info);
  }

  /// A file that the user's environment or launch line names is not the job's, whatever its name.
  [[nodiscard]] bool was_given(const std::string& path) const {
    Words given = launch_.environment.assignments();
    append(given, launch_.words);
    return std::ranges::any_of(given,
                               [&](const std::string& word) { return contains(word, path); });
  }

  /// Ranks set these themselves, once they know that they have no GPU.
  void note_cpu_copy_limits(const std::vector<RankLog>& ranks) {
    const auto emulated = [](const RankLog& rank) { return rank.device && rank.device->emulated; };
    if (facts_.question.device == DeviceMode::real ||
        std::none_of(ranks.begin(), ranks.end(), emulated))
      return;
    for (const std::string& limit : cpu_copy_limits(request_.backend))
      launch_.additions.push_back({limit + "=0", "the CPU cannot reach the emulated device"});
  }

  /// A query runs without the launcher, so it gets from here what the launch line would give it.
  void prepare_query() {
    for (const Setting& setting : facts_.settings) {
      if (setting.source == SettingSource::launcher)
        launch_.environment.set(setting.name, setting.value);
    }
    if (!scratch_.path().empty()) launch_.environment.set("TMPDIR", scratch_.path());
    const Mpi& mpi = facts_.mpi.value();
    const Product& product = product_of(mpi);
    if (product.prepare_query != nullptr) product.prepare_query(launch_, facts_, request_.purpose);
    if (request_.purpose != Purpose::mpi_query) {
      launch_.add_variable("UCX_MEM_EVENTS", "n",
                           "UCX's memory hooks are slow to install and not needed to answer");
    }
    if (request_.purpose != Purpose::info) return;
    launch_.words = {mpi.info_program};
    append(launch_.words, product.info_arguments);
    lend_emulated_driver(launch_, facts_, facts_.libraries, mpi.library, runner_.resources);
  }

  bool take(Stream stream, std::string_view piece) {
    if (request_.purpose == Purpose::info && stream == Stream::output) {
      if (info_output_.size() < kMostInfoOutput) info_output_ += piece;
      return false;
    }
    reader_.feed(static_cast<std::size_t>(stream), piece);
    if (const auto& step = reader_.latest_step(); step && request_.activity.empty()) {
      runner_.progress(std::string(title_of(request_.backend)) + ": " +
                       std::string(name_of(step->operation)) + ", " + format_bytes(step->bytes) +
                       ", " + std::string(name_of(step->memory)) + " memory");
    }
    return reader_.job_is_over();
  }

  const Runner& runner_;
  const Facts& facts_;
  const Request& request_;
  ScratchDirectory scratch_;
  Launch launch_;
  std::string nonce_ = new_nonce();
  RecordReader reader_{nonce_};
  std::string info_output_;
  FileTime started_ = file_time_now();
};

}  // namespace

std::vector<Run> Runner::run(const Facts& facts, const std::vector<Request>& requests) const {
  if (!FileSystem().is_executable(resources.probe())) {
    throw std::runtime_error("the installation is incomplete: " + resources.probe() +
                             " is missing");
  }
  const InterruptGuard guard;
  std::deque<Attempt> attempts;
  std::vector<Job> jobs;
  jobs.reserve(requests.size());
  const bool take_turns = std::ranges::count(requests, Purpose::transfer, &Request::purpose) > 1;
  for (const Request& request : requests) {
    Attempt& attempt = attempts.emplace_back(*this, facts, request);
    const bool has_turn = take_turns && request.purpose == Purpose::transfer;
    jobs.push_back(
        attempt.job(has_turn ? Turn{attempts.front().directory(), !jobs.empty()} : Turn{}));
  }
  progress(!requests.front().activity.empty()
               ? requests.front().activity
               : "starting " + std::string(file_name(jobs.front().command.front())) + " (up to " +
                     std::to_string(facts.question.timeout_seconds) + " s)");
  const std::vector<JobResult> results = run_jobs(jobs);
  std::vector<Run> runs;
  runs.reserve(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) runs.push_back(attempts[i].finish(results[i]));
  InterruptGuard::throw_if_interrupted();
  return runs;
}

}  // namespace gmd::inline runner
