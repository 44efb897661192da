// libFuzzer's entry point. GMD_FUZZ_TARGET names the parser.
#include <cstdint>

#include "model/environment.h"
#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const gmd::fuzz::Target target =
      gmd::fuzz::targets().at(gmd::Environment::of_this_process().get("GMD_FUZZ_TARGET"));
  gmd::fuzz::run(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
