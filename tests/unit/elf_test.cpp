#include <doctest/doctest.h>

#include <fstream>
#include <random>

#include "inspect/elf_file.h"
#include "system/scratch.h"

namespace gmd {
namespace {

TEST_CASE("a damaged library is read within its bounds, or refused") {
  const FileSystem files;
  const std::string original =
      files.text("/usr/lib/" + machine_name(host_machine()) + "-linux-gnu/libelf.so.1");
  REQUIRE(original.size() > 50000);
  const ScratchDirectory scratch("/tmp");
  const std::string path = scratch.path() + "/library.so";
  std::mt19937 random(5);
  int sound = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = original;
    // The headers and symbol tables are at the start, and the dynamic section near the end.
    for (int i = 0; i < 30; ++i) {
      const std::size_t offset = random() % 12000;
      damaged[i % 2 == 0 ? offset : damaged.size() - 1 - offset] = static_cast<char>(random());
    }
    if (round % 5 == 0) damaged.resize(random() % damaged.size());
    std::ofstream(path, std::ios::binary) << damaged;
    const ElfFile elf(files.open(path), "damaged");
    if (elf.state != FileState::ok) continue;
    ++sound;
    const std::size_t found = elf.imports().size() + elf.exported_variables().size() +
                              elf.needed_versions().size() + elf.defined_versions().size() +
                              elf.constant_with("ELF").size();
    CHECK(found < damaged.size());
    CHECK_FALSE(elf.defines("no_such_symbol"));
  }
  CHECK(sound > 50);
  CHECK(sound < 300);
}

}  // namespace
}  // namespace gmd
