// Whether ch4 sends from device to device, and what else might be faster.
#include "mpi/mpich/rules.h"

namespace gmd::mpi::mpich {
namespace {

constexpr const char* kThreshold = "CH4_IPC_GPU_P2P_THRESHOLD";
constexpr const char* kRepeats = "CH4_IPC_MAP_REPEAT_ADDR";

/// From MPICH 4.2, a buffer that is sent again takes IPC below the threshold too.
bool can_map_repeats(const Mpi& mpi) {
  return Version::parse(mpi.version) >=
         (mpi.vendor == Vendor::mpich ? Version{4, 2, 0} : Version{4, 0, 0});
}

}  // namespace

void predict_ipc(Path& path, const Facts& facts, const Dialect& dialect) {
  path.route = Route::ipc;
  const Setting* threshold = find_anywhere(facts, spellings(dialect, {kThreshold}));
  const auto bytes = to_number<std::int64_t>(threshold != nullptr ? trim(threshold->value) : "");
  if (!bytes || (*bytes >= 0 && *bytes <= std::int64_t{kLargeSend})) return;
  const Setting* repeats = find_anywhere(facts, spellings(dialect, {kRepeats}));
  const bool maps_repeats =
      can_map_repeats(facts.mpi.value()) && (repeats == nullptr || is_true(repeats));
  path.take_detour({*threshold, *bytes < 0 ? "turns IPC off" : "keeps IPC for even larger messages",
                    "1048576", !maps_repeats});
}

Tweaks ch4_tweaks(const Facts& facts, const Prediction& prediction, const Dialect& dialect) {
  // The last spelling overrules the others.
  const auto name = [&](const char* variable) { return spellings(dialect, {variable}).back(); };
  Tweaks tweaks;
  if (prediction.within.shared_memory) {
    tweaks.push_back(tweak("IPC from 1 KiB", name(kThreshold), "1024"));
    Tweak& off = tweaks.emplace_back(tweak("no IPC", name(kThreshold), "268435456"));
    if (can_map_repeats(facts.mpi.value())) off.change.env.emplace_back(name(kRepeats), "0");
    if (prediction.between.uses_ucx)
      tweaks.push_back(tweak("UCX within a node too", name("NOLOCAL"), "1"));
  }
  if (prediction.between.starts_libfabric && !facts.node.cards.empty())
    tweaks.push_back(network_tweak("GPUDirect RDMA", name("CH4_OFI_ENABLE_HMEM"), "1"));
  return tweaks;
}

}  // namespace gmd::mpi::mpich
