#include "runner/probe_command.h"

namespace gmd::inline runner {
namespace {

/// One operation takes milliseconds, so this is a hang even on a busy node. A long --timeout
/// raises it.
constexpr int kStallSeconds = 10;

/// The emulator is no stand-in for speed, and cannot replace a driver once MPI_Init has run.
DeviceMode device_mode(const Facts& facts, const Request& request) {
  if (request.purpose != Purpose::bench && request.purpose != Purpose::late_device)
    return facts.question.device;
  const Library* absent =
      find_needed(facts.libraries, facts.mpi.value().library,
                  [](const Library& one) { return one.is_gpu() && !one.found(); });
  // An MPI that links the driver has to be lent one, even for host buffers.
  return absent != nullptr && request.timed.size() == 1 ? facts.question.device : DeviceMode::real;
}

/// "0-3,7-7"
std::string as_ranges(const std::vector<Step>& steps) {
  Words ranges;
  for (std::size_t first = 0, last = 0; first < steps.size(); first = ++last) {
    while (last + 1 < steps.size() && index_of(steps[last + 1]) == index_of(steps[last]) + 1)
      ++last;
    ranges.push_back(std::to_string(index_of(steps[first])) + '-' +
                     std::to_string(index_of(steps[last])));
  }
  return join(ranges, ",");
}

bool by_own_search_path(const Library& library) {
  return library.found() &&
         has(std::array{Via::rpath, Via::program_rpath, Via::runpath}, library.via);
}

/// What the user's program would have in the process before the MPI starts: the libraries that it
/// picks for the MPI and its plug-ins, deepest first, and Cray's GTL.
Words preloads(const Facts& facts, const Mpi& mpi, Backend backend) {
  const Libraries& all = facts.libraries;
  const std::vector<int> of_mpi = closure(all, mpi.library);
  const std::vector<int> of_program = closure(all, 0);
  std::vector<int> needed = of_mpi;
  for (int index = 0; index < static_cast<int>(all.size()); ++index) {
    if (!has(std::array{Role::component, Role::ucx_module, Role::provider}, at(all, index).role))
      continue;
    for (const int dependency : closure(all, index)) add_once(needed, dependency);
  }
  const auto is_missing = [](const Library& one) {
    return !one.found() && one.role != Role::gpu_driver;
  };
  Words paths;
  for (auto index = needed.rbegin(); facts.program && index != needed.rend(); ++index) {
    const Library& library = at(all, *index);
    const bool picked =
        has(of_mpi, *index) || has(of_program, *index) || library.via == Via::program_rpath;
    const bool other_gpu = library.is_gpu() && (library.role == Role::gpu_driver ||
                                                backend_of_library(library.name) != backend);
    if (*index != mpi.library && picked && by_own_search_path(library) && !other_gpu &&
        find_needed(all, *index, is_missing) == nullptr)
      paths.push_back(library.path);
  }
  for (const Library& library : facts.libraries) {
    if (library.role == Role::gtl && library.found() &&
        (facts.program || backend_of_library(library.name) == backend)) {
      paths.push_back(library.path);
    }
  }
  return paths;
}

}  // namespace

Words probe_command(const Facts& facts, const Request& request, const Resources& resources,
                    const std::string& nonce) {
  const bool ucx = request.purpose == Purpose::ucx_query;
  const int timeout = facts.question.timeout_seconds;
  Words words{resources.tool,
              std::string(kRankCommand),
              std::string(name_of(device_mode(facts, request))),
              std::string(name_of(request.backend)),
              "nonce=" + nonce,
              "stall=" + std::to_string(std::clamp(
                             timeout / 2, 1,
                             std::max(kStallSeconds, timeout / 6) + facts.node_count() / 100)),
              "timeout=" + std::to_string(timeout)};
  if (ucx) words.emplace_back("ucx=1");
  if (request.purpose == Purpose::late_device) words.emplace_back("late=1");
  if (facts.program && !ucx) words.push_back(std::string(kProgramKey) + facts.program->path);
  for (const Buffers buffers : request.timed)
    words.push_back("time=" + std::string(name_of(buffers)));
  if (!request.steps.empty()) words.push_back("steps=" + as_ranges(request.steps));
  if (!facts.activation.empty()) words.emplace_back(kActivateWord);
  const Stack stack = stack_of(facts, request.backend);
  words.push_back("library=" +
                  (ucx ? at(facts.libraries, facts.ucx.value().library).path : stack.library));
  for (const std::string& path : ucx ? Words{} : stack.preloads) words.push_back("preload=" + path);
  for (const std::string& path : stack.runtimes) words.push_back("runtime=" + path);
  words.push_back("linked_driver=" + stack.linked_driver);
  return words;
}

Stack stack_of(const Facts& facts, Backend backend) {
  const Mpi& mpi = facts.mpi.value();
  Stack stack{at(facts.libraries, mpi.library).path, preloads(facts, mpi, backend)};
  for (const Library& library : facts.libraries) {
    if (library.role == Role::gpu_runtime && library.found() &&
        backend_of_library(library.name) == backend)
      stack.runtimes.push_back(library.path);
  }
  const Library* driver =
      find_needed(facts.libraries, facts.program ? 0 : mpi.library,
                  [](const Library& one) { return one.name == "libcuda.so.1"; });
  if (driver != nullptr && by_own_search_path(*driver)) stack.linked_driver = driver->path;
  return stack;
}

}  // namespace gmd::inline runner
