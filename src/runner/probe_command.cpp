#include "runner/probe_command.h"

#include "rules/descriptors.h"

namespace gmd::inline runner {
namespace {

/// One operation takes milliseconds, so this is a hang even on a busy node. A long --timeout
/// raises it.
constexpr int kStallSeconds = 10;

/// The emulator is no stand-in for speed, and cannot replace a driver once MPI_Init has run.
DeviceMode device_mode(const Facts& facts, const Request& request) {
  if (!is_timed(request.purpose) && request.purpose != Purpose::late_device)
    return facts.question.device;
  const Library* absent =
      find_needed(facts.libraries, facts.mpi.value().library,
                  [](const Library& one) { return one.is_gpu() && !one.found(); });
  // An MPI that links the driver has to be lent one, even for host buffers.
  return absent != nullptr && request.timed == std::vector{Buffers::host} ? facts.question.device
                                                                          : DeviceMode::real;
}

bool by_own_search_path(const Library& library) {
  return library.found() &&
         has(std::array{Via::rpath, Via::program_rpath, Via::runpath}, library.via);
}

/// What the user's program would have in the process before the MPI starts: the libraries that it
/// picks for the MPI and its plug-ins, deepest first, and the MPI's separate GPU library.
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

Words route_log_switches(const Facts& facts, const Request& request) {
  Words all;
  for (const Transport& transport : transports()) {
    if (transport.route_log && request.purpose == Purpose::transfer &&
        (facts.node_count() > 1 || facts.launcher.given))
      all.push_back(transport.route_log->switch_on(facts));
  }
  std::erase(all, "");
  return all;
}

Words probe_command(const Facts& facts, const Request& request, const Resources& resources,
                    const std::string& nonce, const Turn& turn) {
  const int timeout = facts.question.timeout_seconds;
  Orders orders{
      .nonce = nonce,
      .purpose = request.purpose,
      .backend = request.backend,
      .device = device_mode(facts, request),
      .stall_seconds = std::clamp(timeout / 2, 1,
                                  std::max(kStallSeconds, timeout / 6) + facts.node_count() / 100),
      .timeout_seconds = timeout,
      .steps = request.steps,
      .timed = request.timed,
      .program = facts.program ? facts.program->path : "",
      .resources = resources.directory,
      .activate = !facts.activation.empty(),
      .turn = turn,
      .first_rank_sets = route_log_switches(facts, request)};
  order_libraries(orders, facts);
  if (request.purpose == Purpose::ucx_query) {
    orders.library = at(facts.libraries, facts.ucx.value().library).path;
    orders.preloads.clear();
  }
  Words words{resources.tool, std::string(kRankCommand)};
  append(words, write_orders(orders));
  return words;
}

void order_libraries(Orders& orders, const Facts& facts) {
  const Mpi& mpi = facts.mpi.value();
  orders.library = at(facts.libraries, mpi.library).path;
  orders.preloads = preloads(facts, mpi, orders.backend);
  orders.runtimes.clear();
  for (const Library& library : facts.libraries) {
    if (library.role == Role::gpu_runtime && library.found() &&
        backend_of_library(library.name) == orders.backend)
      orders.runtimes.push_back(library.path);
  }
  const Library* driver =
      find_needed(facts.libraries, facts.program ? 0 : mpi.library,
                  [](const Library& one) { return one.name == "libcuda.so.1"; });
  orders.linked_driver = driver != nullptr && by_own_search_path(*driver) ? driver->path : "";
}

}  // namespace gmd::inline runner
