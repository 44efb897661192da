#include "runner/records.h"

#include <doctest/doctest.h>

#include <random>

#include "diagnose/plan/plan.h"

namespace gmd {
namespace {

/// The records of a rank whose every step ends in `device_outcome`, each twice as the probe writes
/// them.
Words records_of(int rank, const std::string& device_outcome) {
  Words bodies{"device ready 1 /libcuda.so.1 13000 GPU 1  0", "start node 0", "library MPI",
               "world " + std::to_string(rank) + " 2"};
  for (const Step& step : all_steps()) {
    if (step.scope != Scope::within_node) continue;
    const std::string index = std::to_string(index_of(step));
    bodies.push_back("begin " + index);
    bodies.push_back("end " + index + ' ' + (step.memory == Memory::host ? "ok" : device_outcome) +
                     " unknown a%20b 0 0 0 0 0");
  }
  append(bodies, {"finalizing", "finished"});
  Words lines;
  for (const std::string& body : bodies) {
    const std::string text =
        "@gmd1 N " + std::to_string(rank) + ' ' + std::to_string(lines.size()) + " 0 " + body;
    const std::string line = text + " *" + std::to_string(checksum(text)) + '\n';
    lines.push_back(line + line);
  }
  return lines;
}

Verdict verdict_from(const std::string& output) {
  RecordReader reader("N");
  reader.feed(0, output);
  reader.finish();
  const Facts facts{{}, {{.ranks_asked = 2, .ranks = reader.ranks()}}};
  return assess(facts).front().own.tested();
}

TEST_CASE("records survive a launcher that interleaves ranks in the middle of lines") {
  std::mt19937 random(3);
  for (int round = 0; round < 20; ++round) {
    std::array streams{join(records_of(0, "ok"), ""), join(records_of(1, "ok"), "")};
    std::string output;
    while (!streams[0].empty() || !streams[1].empty()) {
      std::string& stream = streams[random() % 2];
      const std::size_t size = 300 + random() % 4096;
      output += stream.substr(0, size);
      stream.erase(0, size);
    }
    REQUIRE(verdict_from(output) == Verdict::yes);
  }
}

TEST_CASE("lost records never turn a failure into a yes, or a pass into a no") {
  std::mt19937 random(4);
  for (int round = 0; round < 200; ++round) {
    const bool works = round % 2 == 0;
    Words lines = records_of(0, "ok");
    append(lines, records_of(1, works ? "ok" : "wrong_data"));
    std::shuffle(lines.begin(), lines.end(), random);
    lines.resize(lines.size() - random() % 40);
    const Verdict verdict = verdict_from(join(lines, ""));
    REQUIRE((verdict == Verdict::unknown || verdict == (works ? Verdict::yes : Verdict::no)));
  }
}

TEST_CASE("the end of a record that was cut in two is not taken for the job's own output") {
  RecordReader reader("N");
  reader.feed(0, "/lib 0 *1357411860\r\nError: 2 *3\n");
  reader.finish();
  CHECK(reader.other_output() == "Error: 2 *3\n");
}

TEST_CASE("records of another run, or with a wrong checksum, are not read") {
  RecordReader reader("N");
  reader.feed(
      0, replace_all(records_of(0, "ok")[3], "world 0", "world 1") + "@gmd1 M 1 0 0 finished *1\n");
  CHECK(reader.ranks().empty());
  CHECK(reader.other_output() == "@gmd1 M 1 0 0 finished *1\n");
}

}  // namespace
}  // namespace gmd
