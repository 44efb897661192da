// The tables that UCX prints under UCX_PROTO_INFO: one for each peer, operation and kind of memory.
#include "transport/ucx/rules.h"

namespace gmd::transport::ucx {
namespace {

/// What follows "[time] [host:pid:thread]".
std::string_view row_in(std::string_view line) {
  const std::size_t end = line.find("]   ");
  return end != std::string_view::npos ? trim(line.substr(end + 1)) : "";
}

Route route_by(const std::string& protocol, const std::string& lanes) {
  if (contains(protocol, "frag host") || contains(protocol, "copy-in")) return Route::staged;
  if (!contains(protocol, "zero-copy")) return Route::unknown;
  if (contains(lanes, "_ipc/")) return Route::ipc;
  return std::ranges::any_of(Words{"rc_mlx5/", "rc_verbs/", "dc_mlx5/", "srd/"},
                             [&](const std::string& card) { return contains(lanes, card); })
             ? Route::rdma
             : Route::unknown;
}

}  // namespace

bool is_protocol_log(std::string_view line) { return starts_with_any(row_in(line), {"|", "+-"}); }

/// The last table counts: the first may be for a connection that was still being made.
std::optional<RouteReport> read_protocol_log(const Words& lines) {
  std::optional<RouteReport> report;
  bool is_remote = false;
  bool is_device_message = false;
  for (const std::string& line : lines) {
    const std::string_view row = row_in(line);
    if (contains(row, "cfg#")) {
      is_remote = contains(row, "inter-node");
      is_device_message = false;
    }
    for (const std::string family : {"cuda", "rocm"}) {
      if (contains(row, "ucp_tag_send") && contains(row, "from " + family + '/'))
        is_device_message = true;
    }
    Words cells = split(row, "|");
    for (std::string& cell : cells) cell = std::string(trim(cell, "(?) "));
    if (is_remote && is_device_message && cells.size() == 3 && cells[0].ends_with("..inf") &&
        !cells[2].empty())
      report = {route_by(cells[1], cells[2]),
                formatted("UCX reports {} on {}", cells[1], cells[2])};
  }
  return report;
}

}  // namespace gmd::transport::ucx
