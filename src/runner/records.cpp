#include "runner/records.h"

#include <set>
#include <utility>

namespace gmd::inline runner {
namespace {

constexpr std::size_t kLongestRecord = 2048;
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

/// A record's fields, taken in order. Missing ones read as empty.
class Fields {
 public:
  explicit Fields(const Words& words) : words_(words) {}

  std::string text() { return next_ < words_.size() ? words_[next_++] : ""; }
  int number() { return to_number(text()).value_or(0); }
  std::size_t size() { return to_number<std::size_t>(text()).value_or(0); }
  bool flag() { return number() != 0; }

  template <NamedEnum E>
  E named(E otherwise) {
    return parse_enum<E>(text()).value_or(otherwise);
  }

  std::optional<Step> step() {
    const auto index = to_number<std::size_t>(text());
    return index && *index < all_steps().size() ? std::optional(all_steps()[*index]) : std::nullopt;
  }

 private:
  const Words& words_;
  std::size_t next_ = 0;
};

void apply_step(RankLog& log, RecordKind kind, Fields& fields, int gaps) {
  const auto step = fields.step();
  if (!step) return;
  if (log.steps.empty() || log.steps.back().step != *step)
    log.steps.push_back({.step = *step, .gaps_before = gaps});
  if (kind == RecordKind::begin) return;
  StepEvent& event = log.steps.back();
  const Outcome outcome = fields.named(Outcome::unfinished);
  if (kind == RecordKind::exposed) {
    event.passes_exposed = outcome == Outcome::ok || outcome == Outcome::not_applicable;
    return;
  }
  const bool has_own = event.outcome != Outcome::unfinished;
  event.route = fields.named(Route::unknown);
  const std::string detail = fields.text();
  event.witnessed = fields.flag();
  if (has_own) return;
  event.outcome = outcome;
  event.detail = detail;
  event.relayed = kind == RecordKind::tally && outcome != Outcome::ok;
}

void apply(RankLog& log, RecordKind kind, Fields fields, int gaps) {
  switch (kind) {
    case RecordKind::start:
      log.host = fields.text();
      log.gpus = fields.number();
      break;
    case RecordKind::device:
      log.device = {fields.named(DeviceStatus::failed),
                    fields.flag(),
                    fields.text(),
                    fields.number(),
                    fields.text(),
                    fields.number(),
                    fields.text(),
                    fields.flag()};
      break;
    case RecordKind::load_failed: log.load_error = fields.text(); break;
    case RecordKind::library:
      log.phase = Phase::loaded;
      log.library_version = fields.text();
      break;
    case RecordKind::world:
      log.phase = Phase::initialized;
      log.rank = fields.number();
      log.world_size = fields.number();
      break;
    case RecordKind::claim: log.claim = fields.flag(); break;
    case RecordKind::kinds: log.memory_kinds = fields.text(); break;
    case RecordKind::ucx: log.ucx_memory_types = to_number<std::uint64_t>(fields.text()); break;
    case RecordKind::rdma: log.rdma_device = fields.text(); break;
    case RecordKind::scratch:
    case RecordKind::fact:
    case RecordKind::placement:
    case RecordKind::timing: break;
    case RecordKind::quiet: log.quiet = true; break;
    case RecordKind::readable: log.cpu_reads_device = true; break;
    case RecordKind::begin:
    case RecordKind::tally:
    case RecordKind::exposed:
    case RecordKind::end: apply_step(log, kind, fields, gaps); break;
    case RecordKind::gap: add_once(log.gaps, fields.text()); break;
    case RecordKind::death:
      log.death = {fields.named(Death::exit),
                   fields.number(),
                   fields.flag(),
                   fields.text(),
                   fields.text(),
                   fields.flag()};
      break;
    case RecordKind::finalizing: log.phase = Phase::finalizing; break;
    case RecordKind::finished: log.phase = Phase::finished; break;
  }
  // A step lasts until the next one begins: its barrier can still be doing its work.
  if (!log.steps.empty() && log.phase < Phase::finalizing) log.steps.back().gaps_after = gaps;
}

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
    // Hydra says this, and then waits for ever.
    job_is_over_ = job_is_over_ || contains(line, "execvp error on file");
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
  Fields fields(record->fields);
  if (record->kind == RecordKind::start) sender.host = fields.text();
  if (record->kind == RecordKind::world) sender.rank = fields.number();
  if (record->kind == RecordKind::begin) latest_step_ = fields.step();
  if (record->kind == RecordKind::death || record->kind == RecordKind::load_failed)
    job_is_over_ = true;
}

/// `text` is "GAPS KIND FIELD...". Null if it is not.
const RecordReader::Record* RecordReader::intern(std::string_view text) {
  std::string key(text);
  if (const auto known = distinct_.find(key); known != distinct_.end()) return &known->second;
  const Words words = split(text, " ", true);
  const auto kind = words.size() < 2 ? std::nullopt : parse_enum<RecordKind>(words[1]);
  if (!kind) return nullptr;
  Record record{to_number(words[0]).value_or(0), *kind, {}};
  for (std::size_t i = 2; i < words.size(); ++i) record.fields.push_back(decode(words[i]));
  return &distinct_.emplace(std::move(key), std::move(record)).first->second;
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
    if (record == nullptr) log.records_lost = true;
    if (record != nullptr) apply(log, record->kind, Fields(record->fields), record->gaps);
  }
  return log;
}

std::vector<RankLog> RecordReader::ranks() const {
  std::vector<RankLog> logs;
  // What a rank said, less what is only its own, and the size of its job.
  std::map<std::pair<std::vector<const Record*>, std::string>, std::size_t> positions;
  for (const Sender* sender : senders_by_rank()) {
    std::pair<std::vector<const Record*>, std::string> said;
    bool speaks = false;
    for (const Record* record : sender->records) {
      const auto is = [&](RecordKind kind) { return record != nullptr && record->kind == kind; };
      if (is(RecordKind::world) && !record->fields.empty()) said.second = record->fields.back();
      speaks = speaks || is(RecordKind::tally);
      if (!is(RecordKind::start) && !is(RecordKind::world) && !is(RecordKind::fact) &&
          !is(RecordKind::placement) && !is(RecordKind::scratch))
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
      if (record != nullptr && record->kind == RecordKind::fact) facts.push_back(record);
    }
    // With a record lost, the node would seem to lack something.
    if (!facts.empty() && !has(sender->records, nullptr) && described.insert(sender->host).second)
      groups[facts].push_back(sender->host);
  }
  std::vector<NodeGroup> nodes;
  for (auto& [records, hosts] : groups) {
    NodeGroup& group = nodes.emplace_back(NodeGroup{std::move(hosts)});
    for (const Record* record : records) {
      Fields fields(record->fields);
      group.facts.push_back(
          {fields.named(FactKind::limit), fields.text(), fields.text(), fields.number() - 1});
    }
  }
  std::sort(nodes.begin(), nodes.end(), [](const NodeGroup& left, const NodeGroup& right) {
    return left.hosts.size() != right.hosts.size() ? left.hosts.size() > right.hosts.size()
                                                   : left.hosts < right.hosts;
  });
  return nodes;
}

void RecordReader::for_each(RecordKind kind, const Visitor& visit) const {
  for (const Sender* sender : senders_by_rank()) {
    for (const Record* record : sender->records) {
      if (record != nullptr && record->kind == kind) visit(*sender, record->fields);
    }
  }
}

std::vector<Placement> RecordReader::placements() const {
  std::vector<Placement> all;
  for_each(RecordKind::placement, [&](const Sender& sender, const Words& words) {
    Fields fields(words);
    all.push_back(
        {sender.host, sender.rank, fields.text(), fields.text(), fields.text(), fields.text()});
  });
  return all;
}

std::vector<Timing> RecordReader::timings() const {
  std::vector<Timing> all;
  for_each(RecordKind::timing, [&](const Sender& /*sender*/, const Words& words) {
    Fields fields(words);
    all.push_back({fields.named(Scope::within_node), fields.named(Buffers::host), fields.size(),
                   fields.size(), fields.size(), fields.size()});
  });
  return all;
}

Words RecordReader::scratch_files(const std::string& host) const {
  Words paths;
  for_each(RecordKind::scratch, [&](const Sender& sender, const Words& words) {
    if (sender.host == host) append(paths, words);
  });
  return paths;
}

}  // namespace gmd::inline runner
