// What happens around each wrapped call.
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "common/observer.h"
#include "watcher/emulation.h"
#include "watcher/flights.h"
#include "watcher/ledger.h"
#include "watcher/mpi_library.h"
#include "watcher/sites.h"
#include "watcher/thread.h"

namespace gmd::watcher {
namespace {

std::atomic<bool> is_forked_child = false;

bool begin_watching() {
  clear_weak_references();
  if (!claim_ledger()) return false;
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  ledger().library = add_text(mpi().path());
  save_environment();
  return true;
}

/// The first thread keeps its place. Very many others share the rest.
Ledger::Position& own_position() {
  static std::atomic<std::size_t> count = 0;
  if (this_thread.position == nullptr) {
    const std::size_t number = count++;
    const std::size_t others = ledger().threads.size() - 1;
    this_thread.position = &ledger().threads[number == 0 ? 0 : 1 + (number - 1) % others];
  }
  return *this_thread.position;
}

/// Finding a site can take longer than a poll, so a loop of polls keeps that of its first.
Ledger::SiteId find_site(const Wrapped& function, void* caller) {
  const bool polls = function.role == Role::test || function.role == Role::probe;
  const bool repeats = std::exchange(this_thread.last_function, &function) == &function;
  if (std::exchange(this_thread.last_caller, caller) == caller && repeats && polls)
    return own_position().call;
  return site_of(function, caller);
}

std::optional<int> current_device() {
  for (const Gpu* gpu : loaded_gpus()) {
    const auto device = gpu != nullptr ? gpu->current_device() : std::nullopt;
    if (device) return device;
  }
  return std::nullopt;
}

void note_device(Ledger::SiteId site, const Buffer& buffer) {
  const Allocation& allocation = buffer.allocation;
  ledger().has_context = 1;
  if (!is_gpu_memory(allocation.memory)) return;
  if (ledger().devices_visible == 0) {
    ledger().devices_visible = allocation.gpu->count_devices();
    ledger().device_address = add_text(allocation.gpu->bus_address(allocation.device));
  }
  const std::uint64_t bit = std::uint64_t{1} << (static_cast<unsigned>(allocation.device) % 64);
  if ((ledger().devices_used & bit) == 0) std::atomic_ref(ledger().devices_used) |= bit;
  // An MPI can take a thread's context away, which is not the program's fault.
  if (!this_thread.has_had_context) {
    this_thread.has_had_context = allocation.gpu->current_device().has_value();
    if (!this_thread.has_had_context) note_incident(site, Hazard::no_context, buffer.passed);
  }
}

void observe_copies(bool mpi_has_started) {
  observe_gpu_libraries({[] { return this_thread.frame != nullptr; },
                         [](const Copies& copies) {
                           static std::mutex mutex;
                           const std::scoped_lock lock(mutex);
                           ledger().copies += copies;
                         }},
                        mpi_has_started);
}

int initialise(const Call& call) {
  prepare_emulated_mpi();
  const auto device = current_device();
  ledger().device_at_init = device.value_or(-1) + 1;
  ledger().has_context = device.has_value();
  this_thread.has_had_context = true;
  observe_copies(false);
  const int status = call.proceed();
  if (status != 0) return status;
  observe_copies(true);
  ledger().phase = Phase::initialized;
  if (const auto world = mpi().world()) {
    ledger().rank = world->rank;
    ledger().world_size = world->sent_to;
  }
  return status;
}

int finalise(const Call& call) {
  note_freed_flights();
  ledger().phase = Phase::finalizing;
  const int status = call.proceed();
  ledger().phase = Phase::finished;
  return status;
}

int transfer(const Call& call, Ledger::Position& position) {
  const Buffers buffers = buffers_of(call);
  if (buffers.empty()) return call.proceed();
  const Ledger::SiteId site = position.call;
  const bool is_persistent = call.has("Q");
  count_call(site, {buffers.begin(), buffers.end()});
  std::array<std::shared_ptr<RaceCheck>, 3> checks;
  for (auto check = checks.begin(); const Buffer& buffer : buffers) {
    if (!is_on_device(position.buffer.memory)) position.buffer = buffer.passed;
    note_device(site, buffer);
    if (const std::int64_t beyond = bytes_beyond_allocation(buffer); beyond > 0)
      note_incident(site, Hazard::overrun, buffer.passed, beyond);
    // A window's memory need not be ready until its first epoch.
    if (buffer.passed.argument == Argument::window) {
      note_overlaps(buffer, false);
    } else if (!is_persistent) {
      *check = hand_over(site, buffer, call.has("q"), [&] { return footprint_of(call, buffer); });
    }
    ++check;
  }
  this_thread.buffers = &buffers;
  const int status = call.proceed();
  this_thread.buffers = nullptr;
  if (status != 0) {
    note_incident(site, Hazard::error_returned, position.buffer, status);
  } else if (!call.has("qQ") || !mpi().has_known_abi()) {
    ++std::atomic_ref(ledger().sites[site].completed);
  } else {
    for (auto check = checks.begin(); const Buffer& buffer : buffers) {
      Flight flight{site, buffer, std::move(*check++), !is_persistent};
      if (flight.check) flight.check->look_once_posted();
      if (is_persistent) {
        flight.made_by = site;
        flight.is_partitioned = call.has("k");
        if (buffer.has_gaps && is_due_for_check(site))
          flight.footprint = std::make_shared<Footprint>(footprint_of(call, buffer));
      }
      add_flight(mpi().handle_at(call.word("qQ"), 0), std::move(flight));
    }
  }
  return status;
}

int act_on_requests(const Call& call, Ledger::Position& position) {
  const Role role = call.function.role;
  Requests requests(call);
  if (role == Role::forget) {
    requests.forget();
  } else if (const auto flight =
                 role == Role::start ? requests.start(position.call) : requests.await()) {
    position.buffer = flight->buffer.passed;
    position.posted_by = flight->site;
  }
  const int status = call.proceed();
  if (role == Role::wait || role == Role::test) requests.complete(status);
  return status;
}

int dispatch(const Call& call, Ledger::Position& position) {
  switch (call.function.role) {
    case Role::init: return initialise(call);
    case Role::finalize: return finalise(call);
    case Role::transfer:
    case Role::probe: return transfer(call, position);
    default: return act_on_requests(call, position);
  }
}

}  // namespace

int intercept(Wrapped& function, const Arguments& arguments, void* caller) {
  if (function.next == nullptr)
    function.next = reinterpret_cast<Function>(find_next(function.symbol));
  if (function.next == nullptr) {
    std::fprintf(stderr, "symbol lookup error: undefined symbol: %s\n", function.symbol);
    _exit(127);  // as the loader would
  }
  static const bool is_watched = begin_watching();
  const Call call{function, arguments};
  // Stacks grow down, so a deeper frame is a call that the MPI or a profiler makes within another.
  // Unlike a count, this recovers when an error handler throws.
  const void* frame = __builtin_frame_address(0);
  if (!is_watched || is_forked_child || std::less()(frame, this_thread.frame))
    return call.proceed();
  Ledger::Position& position = own_position();
  position = {.call = find_site(function, caller), .inside = 1};
  if (ledger().fault.is_being_handled != 0) ledger().fault.is_being_handled = 0;  // by a longjmp
  this_thread.frame = frame;
  this_thread.buffers = nullptr;
  const int status = dispatch(call, position);
  this_thread.frame = nullptr;
  position.inside = 0;
  return status;
}

}  // namespace gmd::watcher
