#include "watch/read_ledgers.h"

#include "inspect/node.h"
#include "system/file_system.h"
#include "watch/source_lines.h"

namespace gmd::inline watch {
namespace {

template <NamedEnum E>
E checked(E value) {
  return has(all_of<E>(), value) ? value : E{};
}

PassedBuffer checked(const PassedBuffer& buffer) {
  return {checked(buffer.argument), checked(buffer.backend), checked(buffer.memory), buffer.bytes};
}

/// The program could have written anywhere in its ledger, so no number in it is trusted.
class LedgerReader {
 public:
  LedgerReader(const Ledger& ledger, SourceLines& lines)
      : ledger_(ledger),
        lines_(lines),
        rank_(ledger.world_size > 0 ? ledger.rank : ledger.launcher_rank) {}

  Watch read() {
    Watch watch{.program = text(ledger_.program),
                .library = text(ledger_.library),
                .world_size = ledger_.world_size,
                .ranks = {read_rank()}};
    for (Ledger::SiteId id = 1; id <= ledger_.last_site && id < ledger_.sites.size(); ++id) {
      if (ledger_.sites[id].count > 0) watch.merge({.calls = {read_call(id)}});
    }
    return watch;
  }

 private:
  [[nodiscard]] std::string text(Ledger::Text position) const {
    const std::string_view all(ledger_.texts.data(), ledger_.texts.size());
    const std::string_view rest = all.substr(std::min<std::size_t>(position, all.size()));
    return std::string(rest.substr(0, rest.find('\0')));
  }

  CodePlace place(const Ledger::Place& noted, const std::string& callee = "") {
    if (noted.line > 0)
      return {text(noted.file), noted.line, text(noted.function), text(noted.object)};
    return noted.object != 0 ? lines_.find(text(noted.object), noted.offset, callee) : CodePlace{};
  }

  std::optional<CallSite> site(Ledger::SiteId id) {
    if (id == 0 || id >= ledger_.sites.size()) return std::nullopt;
    const std::string name = text(ledger_.sites[id].name);
    return CallSite{name, place(ledger_.sites[id].place, name)};
  }

  Position position(const Ledger::Position& noted) {
    const PassedBuffer buffer = checked(noted.buffer);
    return {site(noted.call).value_or(CallSite{}), noted.inside != 0,
            is_gpu_memory(buffer.memory) ? std::optional(buffer) : std::nullopt,
            site(noted.posted_by)};
  }

  WatchedCall read_call(Ledger::SiteId id) {
    const Ledger::Site& noted = ledger_.sites[id];
    WatchedCall call{.site = site(id).value(),
                     .made_by = site(noted.made_by).value_or(CallSite{}).name,
                     .ranks = {rank_},
                     .count = noted.count,
                     .total = noted.count,
                     .completed = noted.completed,
                     .backend = checked(noted.backend),
                     .min_bytes = noted.min_bytes,
                     .max_bytes = noted.max_bytes,
                     .has_gaps = noted.has_gaps != 0,
                     .has_spaced_blocks = noted.has_spaced_blocks != 0,
                     .race_checks = noted.race_checks,
                     .unsettled_checks = noted.unsettled_checks};
    for (const Memory memory : all_of<Memory>()) {
      if ((noted.kinds >> static_cast<unsigned>(memory) & 1U) != 0) call.kinds.push_back(memory);
    }
    for (const Hazard hazard : all_of<Hazard>()) {
      const auto& [happened, buffer, detail] = noted.incidents[static_cast<std::size_t>(hazard)];
      if (happened != 0) call.incidents.push_back({hazard, checked(buffer), detail, {rank_}});
    }
    return call;
  }

  /// A handler of the program's may have recovered from the last fault, or ended the process.
  std::optional<Crash> read_crash() {
    const Ledger::Fault& fault = ledger_.fault;
    const bool has_failed = ledger_.has_ended != 0 && ledger_.status != 0;
    if (fault.signal == 0 || (fault.is_fatal == 0 && (fault.is_being_handled == 0 || !has_failed)))
      return std::nullopt;
    // A script can go on after one of its commands has crashed.
    if (ledger_.owner == 0 && !has_failed) return std::nullopt;
    Crash crash{fault.signal, fault.at_device_address != 0, position(fault.position)};
    for (std::size_t i = 0; i < fault.frame_count && i < fault.frames.size(); ++i) {
      const Ledger::Place& frame = fault.frames[i];
      // Within a call they are the MPI's, and its debug information is slow to read.
      crash.frames.push_back(fault.position.inside != 0
                                 ? CodePlace{.object = text(frame.object), .offset = frame.offset}
                                 : place(frame));
    }
    return crash;
  }

  WatchedRank read_rank() {
    WatchedRank rank{
        .rank = rank_,
        .host = host_name(),
        .phase = checked(ledger_.phase),
        .ending = ledger_.has_ended != 0 ? std::optional(checked(ledger_.ending)) : std::nullopt,
        .status = ledger_.status,
        .interrupt = ledger_.interrupt,
        .emulated = ledger_.is_emulated != 0,
        .sites_dropped = ledger_.sites_dropped != 0,
        .devices = {.has_context = ledger_.has_context != 0,
                    .at_init = ledger_.device_at_init - 1,
                    .visible = ledger_.devices_visible,
                    .address = text(ledger_.device_address)},
        .copies = ledger_.copies,
        .crash = read_crash()};
    for (int device = 0; device < 64; ++device) {
      if ((ledger_.devices_used >> device & 1U) != 0) rank.devices.used.push_back(device);
    }
    for (const Ledger::Text gap : ledger_.gaps) {
      if (gap != 0) rank.gaps.push_back(text(gap));
    }
    for (const Ledger::Position& thread : ledger_.threads) {
      const bool matters = thread.inside != 0 || &thread == ledger_.threads.data();
      if (thread.call != 0 && matters && rank.phase != Phase::finished)
        rank.positions.push_back(position(thread));
    }
    return rank;
  }

  const Ledger& ledger_;
  SourceLines& lines_;
  int rank_;
};

}  // namespace

Watched read_ledgers(const std::vector<LedgerFile>& files) {
  SourceLines lines;
  Watched watched;
  int first = INT32_MAX;
  for (const LedgerFile& file : files) {
    const Watch one = LedgerReader(*file, lines).read();
    watched.watch.merge(one);
    if (one.library.empty() || one.ranks.front().rank >= first) continue;
    first = one.ranks.front().rank;
    watched.watch.program = one.program;
    watched.environment_change = file.environment_change();
  }
  return watched;
}

}  // namespace gmd::inline watch
