#include "diagnose/speed/trial.h"

namespace gmd::inline diagnose {
namespace {

/// Each crash costs a launch.
constexpr std::size_t kMostLaunches = 6;

}  // namespace

bool Trial::works() const {
  return open.empty() && trouble.empty() && std::ranges::none_of(broken, [](const Step& step) {
           return is_core(step.operation) &&
                  (step.memory == Memory::host || is_plain_device(step.memory) ||
                   is_everyday_variant(step.memory));
         });
}

std::string Trial::describe_broken() const {
  Words names;
  for (const Step& step : broken) {
    add_once(names, step.memory == Memory::device
                        ? std::string(title_of(step.operation))
                        : replace_all(std::string(name_of(step.memory)), "_", " ") + " buffers");
  }
  return abbreviate(join(names, ", "), 200);
}

Request Trial::request() const {
  return {Purpose::transfer, assessed.backend, open, assessed.change};
}

Trial try_change(const Facts& facts, const Assessment& base, const Change& change) {
  Trial trial{assess_under(facts, base.backend, change)};
  const Transfers& transfers = trial.assessed.transfers;
  for (const auto& [index, before] : base.transfers.results) {
    if (before.outcome.result != Result::pass) continue;
    const Step& step = before.outcome.step;
    const auto now = transfers.results.find(index);
    if (now == transfers.results.end() || !now->second.settled) {
      if (!transfers.failed_at_some_size(step)) trial.open.push_back(step);
    } else if (is_failure(now->second.outcome.result)) {
      trial.broken.push_back(step);
    } else if (shows_route(step) && now->second.outcome.result != Result::pass) {
      trial.trouble = "its large sends could not be checked";
    }
  }
  if (transfers.runs.empty()) return trial;
  const Run& last = *transfers.runs.back();
  const bool may_go_on = transfers.runs.size() < kMostLaunches && last.ending != Ending::timed_out;
  if (!formed_one_job(last) && !(crashed_in_init(last) && may_go_on)) {
    trial.trouble = "the job does not start with it";
  } else if (trial.assessed.failure_at_end && !base.failure_at_end) {
    trial.trouble = "the job fails in MPI_Finalize";
  } else if (!trial.open.empty() && !may_go_on) {
    trial.trouble = "the check could not be finished";
  }
  if (std::vector<Step> open = std::exchange(trial.open, {}); trial.works())
    trial.open = std::move(open);
  return trial;
}

}  // namespace gmd::inline diagnose
