// Reads the ranks' records (protocol/records.h) out of whatever the launcher prints.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "protocol/records.h"

namespace gmd::inline runner {

/// Keeps the start and the end of a stream of any length.
class Excerpt {
 public:
  void add(std::string_view text);
  [[nodiscard]] std::string text() const;

 private:
  static constexpr std::size_t kKept = 3000;
  std::string start_;
  std::string end_;
  bool cut_ = false;
};

class RecordReader {
 public:
  explicit RecordReader(const std::string& nonce);

  /// Takes a piece of standard output (0) or standard error (1). Launchers may swap them.
  void feed(std::size_t stream, std::string_view piece);

  /// Call when both streams have ended.
  void finish();

  /// A rank has died or could not load, so the job can do nothing more.
  [[nodiscard]] bool job_is_over() const { return job_is_over_; }
  /// Some rank has started, and has not yet come out of MPI_Init.
  [[nodiscard]] bool ranks_are_starting() const {
    return std::ranges::any_of(senders_, [](const auto& entry) { return entry.second.rank < 0; });
  }
  [[nodiscard]] const std::optional<Step>& latest_step() const { return latest_step_; }

  /// In order of rank. Quiet ranks that reported the same are folded into the first of them.
  [[nodiscard]] std::vector<RankLog> ranks() const;
  [[nodiscard]] std::vector<NodeGroup> nodes() const;
  [[nodiscard]] std::vector<Placement> placements() const;
  [[nodiscard]] std::vector<Timing> timings() const;
  [[nodiscard]] std::optional<RouteReport> route_report() const;

  /// Files that ranks on `host` want removed.
  [[nodiscard]] Words scratch_files(const std::string& host) const;

  /// All that was not a record.
  [[nodiscard]] std::string other_output() const { return other_.text(); }

 private:
  struct Record {
    int gaps = 0;
    Words fields;
    AnyRecord message;  ///< its texts are views of `fields`
  };

  struct Sender {
    std::vector<const Record*> records;  ///< by sequence number; null where one is missing
    std::string host;
    int rank = -1;
  };

  void read_line(std::string_view line);
  void read_record(std::string_view text);
  const Record* intern(std::string_view text);
  [[nodiscard]] std::vector<const Sender*> senders_by_rank() const;
  static RankLog replay(const Sender& sender);

  template <class T>
  static const T* as(const Record* record) {
    return record != nullptr ? std::get_if<T>(&record->message) : nullptr;
  }

  template <class T>
  void for_each(const auto& visit) const;

  std::string mark_;
  std::array<std::string, 2> unfinished_;
  std::unordered_map<std::string, Record> distinct_;  ///< ranks mostly say the same
  std::unordered_map<std::uint64_t, Sender> senders_;
  std::size_t stored_ = 0;
  Excerpt other_;
  Words route_log_;
  bool job_is_over_ = false;
  std::optional<Step> latest_step_;
};

}  // namespace gmd::inline runner
