#include "diagnose/remedy.h"

#include "diagnose/cluster.h"
#include "model/launch_settings.h"

namespace gmd::inline diagnose {
namespace {

void merge(Change& change, const Change& more) {
  for (const auto& variable : more.env) {
    std::erase_if(change.env, [&](const auto& old) { return old.first == variable.first; });
    change.env.push_back(variable);
  }
  for (const std::string& argument : more.launcher_args) add_once(change.launcher_args, argument);
}

bool cures(const Facts& facts, Backend backend, const Change& change) {
  return predict(changed(facts, change), backend).verdict() == Verdict::yes;
}

/// Faults can hide each other, so each round fixes those that the last one uncovered.
std::optional<Change> complete(const Facts& facts, Backend backend, Change change) {
  constexpr int kMostRounds = 5;
  for (int round = 0; round <= kMostRounds; ++round) {
    const Prediction prediction = predict(changed(facts, change), backend);
    if (prediction.verdict() == Verdict::yes) return change;
    const Change before = change;
    for (const Finding& cause : prediction.worse_path().causes) merge(change, cause.fix.change);
    if (change == before) break;
  }
  return std::nullopt;
}

Change without_needless(const Facts& facts, Backend backend, Change change) {
  for (std::size_t i = change.env.size(); i-- > 0 && change.env.size() > 1;) {
    Change smaller = change;
    smaller.env.erase(smaller.env.begin() + static_cast<std::ptrdiff_t>(i));
    if (cures(facts, backend, smaller)) change = smaller;
  }
  return change;
}

/// Slower routes, for transfers that fail where the files see no fault: first without IPC, then
/// without UCX.
std::vector<Change> detours(const Facts& facts, Backend backend, const Path& path) {
  std::vector<Change> changes;
  const auto offer = [&](const std::string& name, const std::string& value) {
    const Change change =
        fix_by_setting("", name, value, find_setting(facts.settings, name)).change;
    if (!change.empty()) changes.push_back(change);
  };
  if (path.uses_ucx && backend != Backend::level_zero &&
      find_setting(facts.settings, "UCX_TLS") == nullptr) {
    offer("UCX_TLS", fmt::format("^{}_ipc", name_of(backend)));
  }
  if (path.transport.ends_with("smcuda")) offer("OMPI_MCA_btl_smcuda_use_cuda_ipc", "0");
  if (facts.mpi.value().vendor == Vendor::cray) offer("MPICH_GPU_IPC_ENABLED", "0");
  if (facts.mpi.value().vendor == Vendor::openmpi && !path.transport.starts_with("ob1"))
    offer("OMPI_MCA_pml", "ob1");
  return changes;
}

/// Outside Slurm, Open MPI's launcher gives other nodes only its own variables.
void forward(Change& change, const Facts& facts, Words names) {
  if (facts.launcher.kind != LauncherKind::openmpi || facts.node.allocation == Scheduler::slurm ||
      !spans_nodes(facts))
    return;
  for (const auto& [name, value] : change.env) {
    if (!name.starts_with(kMcaPrefix)) add_once(names, name);
  }
  for (const std::string& name : names) append(change.launcher_args, {"-x", name});
}

}  // namespace

Facts changed(const Facts& facts, const Change& change) {
  Facts result{static_cast<const FileFacts&>(facts), {}};
  std::erase_if(result.settings,
                [&](const Setting& setting) { return has(change.unset, setting.name); });
  for (const auto& [name, value] : change.env) put_setting(result.settings, {name, value});
  for (const Setting& setting : launch_line_settings(change.launcher_args))
    put_setting(result.settings, setting);
  return result;
}

std::vector<Change> candidate_changes(const Facts& facts, Backend backend) {
  std::vector<Change> candidates;
  if (!facts.mpi) return candidates;
  const Facts files = changed(facts, {});
  const Words unforwarded = unforwarded_settings(facts, backend);
  auto best = complete(files, backend, {});
  if (!best) return candidates;
  best = without_needless(files, backend, *best);
  if (!best->empty() || !unforwarded.empty()) candidates.push_back(*best);
  const Facts cured = changed(files, *best);
  for (const Change& detour : detours(cured, backend, predict(cured, backend).within)) {
    Change combined = *best;
    merge(combined, detour);
    if (const auto whole = complete(files, backend, combined)) add_once(candidates, *whole);
  }
  for (Change& change : candidates) forward(change, facts, unforwarded);
  std::erase(candidates, Change{});
  return candidates;
}

}  // namespace gmd::inline diagnose
