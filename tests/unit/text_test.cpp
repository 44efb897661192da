#include "model/text.h"

#include <doctest/doctest.h>

#include <random>

#include "mpi/openmpi/stack.h"
#include "rules/launch_settings.h"
#include "rules/name_list.h"

namespace gmd {
namespace {

TEST_CASE("any words survive quoting and splitting") {
  std::mt19937 random(1);
  constexpr std::string_view kLetters = "a b'\"\\$`\n\t;*~#=";
  for (int round = 0; round < 2000; ++round) {
    Words words(random() % 4);
    for (std::string& word : words) {
      for (auto size = random() % 6; size > 0; --size) word += kLetters[random() % kLetters.size()];
    }
    REQUIRE(split_shell(join_shell(words)) == words);
  }
}

TEST_CASE("a launch line splits as in a shell") {
  CHECK(split_shell(R"(a "b c"d \  "\$x\y")") == Words{"a", "b cd", " ", "$x\\y"});
  CHECK_FALSE(split_shell("a 'b"));
}

TEST_CASE("versions compare by number") {
  CHECK(Version::parse("5.0.11") > Version::parse("5.0.9rc1"));
  CHECK(Version::parse("4.1") == Version{4, 1, 0});
  CHECK(Version::parse("") == Version{});
}

TEST_CASE("a list that was changed to admit a name admits it, and nothing else changes") {
  std::mt19937 random(2);
  const Words names{"a", "b", "c", "d"};
  for (int round = 0; round < 500; ++round) {
    Words listed;
    for (const std::string& name : names) {
      if (random() % 2 == 0) listed.push_back(name);
    }
    const Setting before{"UCX_TLS", (random() % 2 == 0 ? "^" : "") + join(listed, ",")};
    if (before.value.empty() || NameList(&before, true, "all").allows({"a"})) continue;
    const Setting after{"UCX_TLS", NameList(&before, true, "all").admitting({"a"})};
    for (const std::string& name : names) {
      REQUIRE(NameList(&after, true, "all").allows({name}) ==
              (name == "a" || NameList(&before, true, "all").allows({name})));
    }
  }
}

TEST_CASE("each launcher's way of setting a variable is read") {
  for (const char* line :
       {"mpirun -x UCX_TLS=sm", "mpiexec -genv UCX_TLS sm", "mpiexec -env UCX_TLS=sm",
        "srun --export=ALL,UCX_TLS=sm", "env A=1 UCX_TLS=sm srun", "jsrun -E UCX_TLS=sm",
        "flux run --env=UCX_TLS=sm"}) {
    CAPTURE(line);
    const Settings settings = launch_line_settings(split(line, " "));
    REQUIRE_FALSE(settings.empty());
    CHECK(settings.back().name + '=' + settings.back().value == "UCX_TLS=sm");
  }
  CHECK(launch_line_settings({"mpirun", "-x", "UCX_TLS", "--prtemca", "plm", "ssh"}).empty());
}

TEST_CASE("ompi_info's enumerator lines are not taken for the value") {
  const auto info = mpi::openmpi::read_ompi_info(
      "ompi:version:full:4.1.4\r\n"
      "mca:mpi:base:param:mpi_built_with_cuda_support:value:false\r\n"
      "mca:mpi:base:param:mpi_built_with_cuda_support:enumerator:value:1:true\r\n");
  CHECK(info.version == "4.1.4");
  CHECK(info.built_with_cuda == false);
  CHECK(mpi::openmpi::read_ompi_info("error while loading shared libraries").version.empty());
}

}  // namespace
}  // namespace gmd
