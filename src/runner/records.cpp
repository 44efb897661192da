#include "runner/records.h"

#include <set>
#include <utility>

#include "rules/descriptors.h"

namespace gmd::inline runner {
namespace {

constexpr std::size_t kLongestRecord = 2048;
constexpr std::size_t kMostLogLines = 20000;
constexpr std::size_t kMostRecords = 16'000'000;
constexpr std::size_t kMostRecordsOfRank = 4096;

std::string decode(std::string_view field) {
  std::string text;
  for (std::size_t i = 0; i < field.size(); ++i) {
    const auto byte =
        field[i] == '%' ? to_number<unsigned char>(field.substr(i + 1, 2), 16) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : field[i];
    if (byte) i += 2;
  }
  return text;
}

/// What is left of a record that the launcher cut in two. It would read as the job's own words.
bool is_end_of_record(std::string_view line) {
  constexpr std::size_t kFewestDigits = 6;
  line = trim(line);
  const std::size_t star = line.rfind('*');
  return star != std::string_view::npos && (star == 0 || line[star - 1] == ' ') &&
         line.size() - star > kFewestDigits && to_number<std::uint32_t>(line.substr(star + 1));
}

/// Empty for an unknown name or unsound fields.
AnyRecord read_message(std::string_view wanted, const Words& fields) {
  auto field = fields.begin();
  const auto next = [&] { return field != fields.end() ? std::string_view(*field++) : ""; };
#define GMD_READ(Type, ...) \
  if (Type message; wanted == Message<Type>::kName && read_value(message, next)) return message;
  GMD_RECORDS(GMD_READ)
  return {};
}

/// Enters one record in its rank's log.
struct Replay {
  RankLog& log;
  int gaps = 0;

  StepEvent& event_of(const Step& step) const {
    if (log.steps.empty() || log.steps.back().step != step)
      log.steps.push_back({.step = step, .gaps_before = gaps});
    return log.steps.back();
  }

  /// A rank's own outcome comes first, and stays.
  void end(const record::StepEnd& result, bool of_all) const {
    StepEvent& event = event_of(result.step);
    event.route = result.route;
    event.witnessed = result.witnessed;
    if (!of_all) event.copies = result.copies;
    if (event.outcome != Outcome::unfinished) return;
    event.outcome = result.outcome;
    event.detail = result.detail;
    event.relayed = of_all && result.outcome != Outcome::ok;
  }

  void operator()(const record::Start& it) const {
    std::tie(log.host, log.gpus) = std::tie(it.host, it.gpus);
  }
  void operator()(const DeviceReport& it) const { log.device = it; }
  void operator()(const record::LoadFailed& it) const { log.load_error = it.message; }
  void operator()(const record::LibraryVersion& it) const {
    log.phase = Phase::loaded;
    log.library_version = it.first_line;
  }
  void operator()(const record::World& it) const {
    log.phase = Phase::initialized;
    std::tie(log.rank, log.world_size) = std::tie(it.rank, it.size);
  }
  void operator()(const record::Claim& it) const { log.claim = it.supported; }
  void operator()(const record::MemoryKinds& it) const { log.memory_kinds = it.kinds; }
  void operator()(const record::UcxMemory& it) const { log.ucx_memory_types = it.types; }
  void operator()(const record::Rdma& it) const { log.rdma_device = it.device_file; }
  void operator()(const record::Gap& it) const { add_once(log.gaps, std::string(it.what)); }
  void operator()(const record::Begin& it) const { event_of(it.step); }
  void operator()(const record::End& it) const { end(it.own, false); }
  void operator()(const record::Tally& it) const { end(it.result, true); }
  void operator()(const record::Exposed& it) const {
    event_of(it.result.step).passes_exposed =
        it.result.outcome == Outcome::ok || it.result.outcome == Outcome::not_applicable;
  }
  void operator()(const record::Died& it) const {
    log.death = {
        it.how,    it.signal, it.at_device_address, std::string(it.library), std::string(it.symbol),
        it.waiting};
  }
  void operator()(const record::Quiet& /*it*/) const { log.quiet = true; }
  void operator()(const record::Readable& /*it*/) const { log.cpu_reads_device = true; }
  void operator()(const record::Finalizing& /*it*/) const { log.phase = Phase::finalizing; }
  void operator()(const record::Finished& /*it*/) const { log.phase = Phase::finished; }
  void operator()(const auto& /*of_the_node_or_the_job*/) const {}
};

}  // namespace

void Excerpt::add(std::string_view text) {
  const std::size_t room = std::min(kKept - start_.size(), text.size());
  start_ += text.substr(0, room);
  end_ += text.substr(room);
  if (end_.size() <= 4 * kKept) return;
  end_.erase(0, end_.size() - kKept);
  cut_ = true;
}

std::string Excerpt::text() const {
  if (!cut_) return start_ + end_;
  // Whole lines only, so that no secret is cut in two and then missed.
  return start_.substr(0, start_.rfind('\n') + 1) + "[...]" +
         end_.substr(std::min(end_.find('\n'), end_.size()));
}

RecordReader::RecordReader(const std::string& nonce)
    : mark_(std::string(kRecordMark) + nonce + ' ') {}

void RecordReader::feed(std::size_t stream, std::string_view piece) {
  std::string& pending = unfinished_.at(stream);
  pending += piece;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos;
       start = end + 1) {
    read_line(std::string_view(pending).substr(start, end + 1 - start));
  }
  // Of an endless line, only the end can still become a record.
  if (pending.size() - start > 16 * kLongestRecord) start = pending.size() - kLongestRecord;
  pending.erase(0, start);
}

void RecordReader::finish() {
  for (std::string& pending : unfinished_) read_line(std::exchange(pending, ""));
}

void RecordReader::read_line(std::string_view line) {
  std::size_t at = line.find(mark_);
  if (at == std::string_view::npos) {
    for (const LauncherType& type : launcher_types()) {
      job_is_over_ = job_is_over_ || (type.hangs_if_it_cannot_start &&
                                      contains(line, type.cannot_start_messages.front()));
    }
    for (const Transport& transport : transports()) {
      if (!transport.route_log || !transport.route_log->is_its_line(line)) continue;
      if (route_log_.size() < kMostLogLines)
        route_log_.emplace_back(line.substr(0, kLongestRecord));
      return;
    }
    if (!is_end_of_record(line)) other_.add(line);
    return;
  }
  while (at != std::string_view::npos) {
    const std::size_t next = line.find(mark_, at + 1);
    read_record(line.substr(at, std::min(next - at, kLongestRecord)));
    at = next;
  }
}

void RecordReader::read_record(std::string_view text) {
  const std::string_view body = text.substr(0, text.rfind(" *", text.find('*')));
  if (body.size() == text.size() || body.size() < mark_.size()) return;
  std::string_view rest = body.substr(mark_.size());
  const auto take_number = [&] {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    return to_number<std::uint64_t>(word);
  };
  const auto id = take_number();
  const auto sequence = take_number();
  if (!id || !sequence || *sequence >= kMostRecordsOfRank || stored_ >= kMostRecords) return;
  const auto known = senders_.find(*id);
  const bool repeated = known != senders_.end() && *sequence < known->second.records.size() &&
                        known->second.records[*sequence] != nullptr;
  if (repeated || !text.substr(body.size() + 2).starts_with(std::to_string(checksum(body)))) return;
  const Record* record = intern(rest);
  if (record == nullptr) return;
  Sender& sender = senders_[*id];
  if (sender.records.size() <= *sequence) {
    stored_ += *sequence + 1 - sender.records.size();
    sender.records.resize(*sequence + 1);
  }
  sender.records[*sequence] = record;
  if (const auto* start = as<record::Start>(record)) sender.host = start->host;
  if (const auto* world = as<record::World>(record)) sender.rank = world->rank;
  if (const auto* begin = as<record::Begin>(record)) latest_step_ = begin->step;
  job_is_over_ = job_is_over_ || as<record::Died>(record) != nullptr ||
                 as<record::LoadFailed>(record) != nullptr;
}

/// `text` is "GAPS KIND FIELD...". Null if it is not.
const RecordReader::Record* RecordReader::intern(std::string_view text) {
  std::string key(text);
  if (const auto known = distinct_.find(key); known != distinct_.end()) return &known->second;
  const Words words = split(text, " ", true);
  if (words.size() < 2) return nullptr;
  const auto entry =
      distinct_.emplace(std::move(key), Record{to_number(words[0]).value_or(0)}).first;
  Record& record = entry->second;
  for (std::size_t i = 2; i < words.size(); ++i) record.fields.push_back(decode(words[i]));
  record.message = read_message(words[1], record.fields);
  if (record.message.index() > 0) return &record;
  distinct_.erase(entry);
  return nullptr;
}

std::vector<const RecordReader::Sender*> RecordReader::senders_by_rank() const {
  std::vector<const Sender*> ordered;
  for (const auto& [id, sender] : senders_) ordered.push_back(&sender);
  std::sort(ordered.begin(), ordered.end(), [](const Sender* left, const Sender* right) {
    return std::tie(left->rank, left->host) < std::tie(right->rank, right->host);
  });
  return ordered;
}

RankLog RecordReader::replay(const Sender& sender) {
  RankLog log;
  for (const Record* record : sender.records) {
    log.records_lost = log.records_lost || record == nullptr;
    if (record == nullptr) continue;
    std::visit(Replay{log, record->gaps}, record->message);
    // A step lasts until the next one begins: its barrier can still be doing its work.
    if (!log.steps.empty() && log.phase < Phase::finalizing)
      log.steps.back().gaps_after = record->gaps;
  }
  return log;
}

std::vector<RankLog> RecordReader::ranks() const {
  std::vector<RankLog> logs;
  // What a rank said, less what is only its own, and the size of its job.
  std::map<std::pair<std::vector<const Record*>, int>, std::size_t> positions;
  for (const Sender* sender : senders_by_rank()) {
    std::pair<std::vector<const Record*>, int> said;
    bool speaks = false;
    for (const Record* record : sender->records) {
      const auto* world = as<record::World>(record);
      if (world != nullptr) said.second = world->size;
      speaks = speaks || as<record::Tally>(record) != nullptr;
      if (!world && !as<record::Start>(record) && !as<NodeFact>(record) &&
          !as<record::Place>(record) && !as<record::Scratch>(record))
        said.first.push_back(record);
    }
    const auto [known, is_new] = positions.try_emplace(std::move(said), logs.size());
    if (is_new || speaks || senders_.size() <= kMostReportingRanks) {
      logs.push_back(replay(*sender));
    } else {
      logs[known->second].alike.push_back(sender->host);
    }
  }
  return logs;
}

std::vector<NodeGroup> RecordReader::nodes() const {
  std::map<std::vector<const Record*>, Words> groups;
  std::set<std::string_view> described;
  for (const Sender* sender : senders_by_rank()) {
    std::vector<const Record*> facts;
    for (const Record* record : sender->records) {
      if (as<NodeFact>(record) != nullptr) facts.push_back(record);
    }
    // With a record lost, the node would seem to lack something.
    if (!facts.empty() && !has(sender->records, nullptr) && described.insert(sender->host).second)
      groups[facts].push_back(sender->host);
  }
  std::vector<NodeGroup> nodes;
  for (auto& [records, hosts] : groups) {
    NodeGroup& group = nodes.emplace_back(NodeGroup{std::move(hosts)});
    for (const Record* record : records) group.facts.push_back(*as<NodeFact>(record));
  }
  std::sort(nodes.begin(), nodes.end(), [](const NodeGroup& left, const NodeGroup& right) {
    return left.hosts.size() != right.hosts.size() ? left.hosts.size() > right.hosts.size()
                                                   : left.hosts < right.hosts;
  });
  return nodes;
}

template <class T>
void RecordReader::for_each(const auto& visit) const {
  for (const Sender* sender : senders_by_rank()) {
    for (const Record* record : sender->records) {
      if (const T* message = as<T>(record)) visit(*sender, *message);
    }
  }
}

std::vector<Placement> RecordReader::placements() const {
  std::vector<Placement> all;
  for_each<record::Place>([&](const Sender& sender, const record::Place& it) {
    all.push_back({sender.host, sender.rank, std::string(it.cpus), std::string(it.numa_nodes),
                   std::string(it.device_uuid), std::string(it.device_address),
                   std::string(it.out_of_reach)});
  });
  return all;
}

std::vector<Timing> RecordReader::timings() const {
  std::vector<Timing> all;
  for_each<Timing>([&](const Sender& /*sender*/, const Timing& it) { all.push_back(it); });
  return all;
}

std::optional<RouteReport> RecordReader::route_report() const {
  for (const Transport& transport : transports()) {
    if (auto said = transport.route_log ? transport.route_log->read(route_log_) : std::nullopt)
      return said;
  }
  return std::nullopt;
}

Words RecordReader::scratch_files(const std::string& host) const {
  Words paths;
  for_each<record::Scratch>([&](const Sender& sender, const record::Scratch& it) {
    if (sender.host == host) paths.emplace_back(it.path);
  });
  return paths;
}

}  // namespace gmd::inline runner
