// The commands that read saved reports, on any machine.
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/privacy.h"
#include "cli/site.h"
#include "diagnose/diagnose.h"
#include "diagnose/gates/compare.h"
#include "model/errors.h"

namespace gmd::inline cli {
namespace {

constexpr std::size_t kLargestReport = 256 * kMiB;

void rejudge(Report& report) { report.diagnosis = make_diagnosis(report.facts); }

void rejudge(Survey& survey) {
  for (Installation& installation : survey.installations) rejudge(installation.report);
}

}  // namespace

Saved load_saved(const std::string& path, bool judge_again) {
  const std::string text = read_named_file(path, kLargestReport);
  try {
    Saved saved = parse_saved(text);
    if (judge_again) std::visit([](auto& result) { rejudge(result); }, saved);
    return saved;
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

ExitStatus run_show(const Options& options, const Environment& environment) {
  return deliver(load_saved(options.saved.front(), options.judge_again), options, environment);
}

ExitStatus run_diff(const Options& options, const Environment& environment) {
  Saved before = load_saved(options.saved.front(), options.judge_again);
  Saved after = load_saved(options.saved.back(), options.judge_again);
  if (before.index() != after.index())
    throw InputError("diff compares two reports or two surveys, and these are one of each");
  make_fit_to_share({&before, &after}, options, environment);
  const Comparison comparison = std::visit(
      [&]<class Kind>(const Kind& old) { return compare(old, std::get<Kind>(after)); }, before);
  publish(comparison, options, environment);
  return status_of(comparison);
}

}  // namespace gmd::inline cli
