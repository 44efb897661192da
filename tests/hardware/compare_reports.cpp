// compare_reports GPU.json EMULATED.json: prints the CUDA cells that differ. Exits 1 if any does.
#include <fstream>
#include <iostream>
#include <sstream>

#include "report/json.h"

namespace gmd {
namespace {

BackendDiagnosis cuda_of(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::get<Report>(parse_saved(text.str())).diagnosis.backends.front();
}

/// After a `no`, a GPU run tries nothing more, and the emulator cannot run a kernel.
bool is_settled(Result result) {
  return result != Result::skipped && result != Result::inconclusive;
}

int compare(const BackendDiagnosis& real, const BackendDiagnosis& emulated) {
  int compared = 0;
  int routes = 0;
  int different = 0;
  if (real.verdict != emulated.verdict) {
    std::cout << "  verdict: " << name_of(real.verdict) << " on the GPU, "
              << name_of(emulated.verdict) << " emulated\n";
    ++different;
  }
  for (const OperationResult& one : real.operations) {
    for (const OperationResult& other : emulated.operations) {
      if (one.step != other.step || !is_settled(one.result) || !is_settled(other.result)) continue;
      ++compared;
      // Small messages race with the setting up of IPC.
      const bool has_routes = one.route != Route::unknown && one.step.bytes >= kMiB;
      routes += int{has_routes};
      if (one.result == other.result && (!has_routes || one.route == other.route)) continue;
      ++different;
      std::cout << "  " << name_of(one.step.operation) << ", " << name_of(one.step.memory) << ", "
                << format_bytes(one.step.bytes) << ": " << name_of(one.result) << ' '
                << name_of(one.route) << " on the GPU, " << name_of(other.result) << ' '
                << name_of(other.route) << " emulated (" << one.detail << other.detail << ")\n";
    }
  }
  std::cout << "  " << compared << " results and " << routes << " routes compared, " << different
            << " differences\n";
  return different > 0 ? 1 : 0;
}

}  // namespace
}  // namespace gmd

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::invalid_argument("usage: compare_reports GPU.json EMULATED.json");
    return gmd::compare(gmd::cuda_of(argv[1]), gmd::cuda_of(argv[2]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
