// libFuzzer's entry point. GMD_FUZZ_TARGET names the parser.
#include <cstdint>
#include <cstdlib>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = secure_getenv("GMD_FUZZ_TARGET");
  static const gmd::fuzz::Target target = gmd::fuzz::targets().at(name != nullptr ? name : "");
  gmd::fuzz::run(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
