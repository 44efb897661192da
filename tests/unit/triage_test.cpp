#include "triage/triage.h"

#include <doctest/doctest.h>

#include <random>

#include "model/errors.h"
#include "mpi/openmpi/stack.h"

namespace gmd {
namespace {

const Catalogue& catalogue() {
  static const Catalogue loaded = load_catalogue({});
  return loaded;
}

LogMatches scan(std::string_view log, const std::function<std::size_t()>& piece_size) {
  Scanner scanner(catalogue(), [](std::string line) { return line; });
  scanner.start_file("log");
  while (!log.empty()) {
    const std::string_view piece = log.substr(0, piece_size());
    scanner.feed(piece);
    log.remove_prefix(piece.size());
  }
  scanner.end_file();
  return scanner.matched();
}

LogMatches scan(std::string_view log) {
  return scan(log, [&] { return log.size(); });
}

std::string ranking_of(const LogMatches& matched) {
  std::string text;
  for (const Cause& cause : find_causes(catalogue(), matched, std::nullopt).causes)
    text += cause.id + ':' + std::string(name_of(cause.confidence)) + ' ';
  return text;
}

const std::vector<Words>& sample_logs() {
  static const std::vector<Words> logs{
      {"Signal code: Invalid permissions (2)", "[ 3] libuct.so.0(uct_mm_ep_am_short+0xde)[0x7f01]",
       "unable to open mca_rcache_gpusm: libcuda.so.1: cannot open shared object file (ignored)"},
      {"The call to cuIpcOpenMemHandle failed.", "  cuIpcOpenMemHandle return value:  1"},
      {"Read -1, expected 4096, errno = 1"},
      {"Read -1, expected 4096, errno = 14"},
      {"     Open MPI: 4.1.6", "mca:mpi:base:param:mpi_built_with_cuda_support:value:true",
       "mca:opal:base:param:opal_cuda_support:value:false"},
      {"MPICH Version:\t4.1.2", "MPICH Device:\tch3:nemesis"}};
  return logs;
}

/// The lines of several ranks, as launchers, schedulers and terminals leave them.
std::string disfigured(const Words& lines, std::mt19937& random) {
  const Words prefixes{"", "12: ", "[1,3]<stderr>:", "2031-02-03T04:05:06.789Z ", "[rank7]: \t"};
  const Words litter{"\x1b[1;31m", "\x1b[0m", "\x1b(B", "\x1b[K", std::string(3, '\0'), "\xff\xc0"};
  const Words endings{"\n", "\r\n", "\n\n", "\n 42% done\r"};
  const auto any = [&](const Words& words) { return words[random() % words.size()]; };
  Words all;
  for (auto ranks = 1 + random() % 3; ranks > 0; --ranks) append(all, lines);
  all.push_back("step 7 " + std::string(random() % 40000, 'x'));
  std::shuffle(all.begin(), all.end(), random);
  std::string log;
  for (const std::string& line : all) {
    log += any(prefixes);
    for (const char letter : line) {
      if (random() % 16 == 0) log += any(litter);
      log += letter == ' ' && random() % 8 == 0 ? "\xc2\xa0" : std::string(1, letter);
    }
    log += any(endings);
  }
  return log;
}

TEST_CASE("prefixes, colours, line ends, stray bytes and order leave the ranking alone") {
  std::mt19937 random(1);
  for (const Words& lines : sample_logs()) {
    const std::string expected = ranking_of(scan(join(lines, "\n")));
    REQUIRE_FALSE(expected.empty());
    for (int round = 0; round < 20; ++round)
      CHECK(ranking_of(scan(disfigured(lines, random))) == expected);
  }
}

TEST_CASE("what is seen does not depend on how the log arrives") {
  std::mt19937 random(2);
  for (const std::size_t largest : {1U, 7U, 5000U, 70000U}) {
    std::string log;
    for (const Words& lines : sample_logs()) log += disfigured(lines, random);
    const LogMatches whole = scan(log);
    const LogMatches pieces = scan(log, [&] { return 1 + random() % largest; });
    CHECK(pieces.info_output == whole.info_output);
    for (std::size_t i = 0; i < whole.lines.size(); ++i)
      CHECK((holds_line({whole.lines[i]}, pieces.lines[i]) &&
             whole.lines[i].count == pieces.lines[i].count));
  }
}

TEST_CASE("the prefilter finds the lines that the expressions alone find") {
  std::mt19937 random(3);
  Words lines;
  for (const Pattern& pattern : catalogue().patterns) {
    for (const std::string& literal : pattern.literals())
      lines.push_back(std::string(random() % 8, ' ') + literal + "(");
  }
  for (const Words& log : sample_logs()) append(lines, log);
  const LogMatches matched = scan(join(lines, "\n"));
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < catalogue().patterns.size(); ++i) {
    const auto matches = [&](const std::string& line) {
      return catalogue().patterns[i].matches(line);
    };
    const auto expected =
        static_cast<std::uint64_t>(std::count_if(lines.begin(), lines.end(), matches));
    // A pattern whose lines are never shown is counted only once.
    CHECK((matched.lines[i].count == expected || (matched.lines[i].count == 1 && expected > 1)));
    total += matched.lines[i].count;
  }
  CHECK(total > 300);
}

TEST_CASE("a message is found anywhere in a line that is longer than the scanner's reach") {
  std::mt19937 random(4);
  for (int round = 0; round < 40; ++round) {
    // Near misses all around make the scanner try, and move on.
    const auto misses = [&] {
      std::string text;
      for (auto count = random() % 2000; count > 0; --count)
        text += " Read -1, expected 1, errno = 141";
      return text;
    };
    const LogMatches matched = scan("first\n" + misses() + ", expected 9, errno = 14 " + misses(),
                                    [&] { return 1 + random() % 30000; });
    CHECK(matched.line_of(NamedPattern::device_fault).line == 2);
    CHECK(contains(matched.line_of(NamedPattern::device_fault).text, "expected 9, errno = 14 "));
  }
}

TEST_CASE("no match is lost or counted twice when near misses change the literals") {
  const Catalogue with_site = load_catalogue({{"site", R"toml(
summary = "s"
fix = "f"
signature = {pattern = 'the start.*and the long ending', confidence = "likely"})toml"}});
  std::mt19937 random(5);
  for (int round = 0; round < 10; ++round) {
    Scanner scanner(with_site, [](std::string line) { return line; });
    scanner.start_file("log");
    for (int line = 0; line < 600; ++line)
      scanner.feed("and the long ending\nthe start" + std::string(random() % 4000, ' ') +
                   "and the long ending\n");
    scanner.end_file();
    CHECK(scanner.matched().lines.back().count == 600);
  }
}

TEST_CASE("a pattern needs a long literal in each alternative") {
  CHECK(Pattern("mca_btl_sm|mca_pml_ob1").literals().size() == 2);
  CHECK(Pattern(R"(left side\|*right)").matches("left sideright"));
  CHECK_THROWS_AS(Pattern("long enough|short"), InputError);
  CHECK_THROWS_AS(Pattern("(long enough)?x"), InputError);
}

TEST_CASE("ompi_info is read after a terminal has wrapped it") {
  const InfoReport info = mpi::openmpi::read_ompi_info(R"(
                Open MPI: 5.0.1
  Configure command line: '--prefix=/opt/mpi'
                          '--with-cuda=/opt/cuda' '--without-rocm'
                Built by: o'brien
                MCA coll: monitoring (MCA v2.1.0, API v2.4.0, Component
                          v5.0.1)
           MCA opal base: informational "opal_built_with_cuda_support"
                          (current value:
                          "false", data source: default, type: bool)
)");
  CHECK(info.version == "5.0.1");
  CHECK(info.configure == "'--prefix=/opt/mpi' '--with-cuda=/opt/cuda' '--without-rocm'");
  CHECK(info.components == Words{"coll/monitoring"});
  CHECK(info.built_with_cuda == false);
  CHECK(configure_choice(info.configure, "cuda") == true);
  CHECK(configure_choice(info.configure, "rocm") == false);
  CHECK_FALSE(configure_choice("--with-cuda-libdir=/opt", "cuda").has_value());
}

}  // namespace
}  // namespace gmd
