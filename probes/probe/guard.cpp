#include "probe/guard.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "probe/records.h"

namespace gmd::probe {
namespace {

struct Range {
  std::uintptr_t base;
  std::size_t size;
};

std::array<Range, 256> device_ranges;
std::size_t range_count = 0;
std::atomic<bool> exit_allowed = false;
std::atomic<bool> dying = false;
pid_t own_process = 0;
std::atomic<long> grace_nanoseconds = 50'000'000;

constexpr std::size_t kNoStep = SIZE_MAX;
std::atomic<std::size_t> unannounced_step = kNoStep;
std::atomic<bool> waiting = false;

bool is_device_address(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return std::any_of(device_ranges.begin(), device_ranges.end(),
                     [&](const Range& range) { return address - range.base < range.size; });
}

/// The first frame outside the probe and the C library: memcpy is never the one to blame.
Dl_info blamed_frame() {
  std::array<void*, 48> frames{};
  const int count = backtrace(frames.data(), frames.size());
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&blamed_frame), &self);
  for (int i = 0; i < count; ++i) {
    Dl_info frame{};
    if (dladdr(frames[static_cast<std::size_t>(i)], &frame) == 0 ||
        frame.dli_fbase == self.dli_fbase)
      continue;
    const std::string_view path = frame.dli_fname;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (!name.starts_with("libc.so") && !name.starts_with("libpthread") &&
        !name.starts_with("linux-vdso")) {
      return frame;
    }
  }
  return {};
}

void report_death(Death death, int signal, const void* address) {
  if (dying.exchange(true)) return;
  alarm(3);  // unwinding can block on a lock that the dying thread holds
  const Dl_info frame = blamed_frame();
  announce_step();
  emit(record::Died{death, signal, is_device_address(address),
                    frame.dli_fname != nullptr ? frame.dli_fname : "",
                    frame.dli_sname != nullptr ? frame.dli_sname : "", waiting.load()});
  // The launcher kills every rank once one is gone. Give the others' last records time to leave.
  const timespec pause{0, grace_nanoseconds};
  nanosleep(&pause, nullptr);
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (getpid() == own_process) {
    const bool has_address = signal == SIGSEGV || signal == SIGBUS;
    report_death(signal == SIGALRM ? Death::stall : Death::signal, signal,
                 has_address ? info->si_addr : nullptr);
  }
  _exit(128 + signal);
}

void on_leaving() {
  if (getpid() == own_process && !exit_allowed) report_death(Death::exit, 0, nullptr);
}

}  // namespace

void install_guard() {
  if (own_process == 0) {
    own_process = getpid();
    blamed_frame();  // the first backtrace loads a library, which a handler must not do
    std::atexit(on_leaving);
  }
  static std::array<char, std::size_t{256} * 1024> handler_stack;
  const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM}) {
    sigaction(signal, &action, nullptr);
  }
}

void set_deadline(std::chrono::milliseconds time) {
  const itimerval once{{}, {time.count() / 1000, time.count() % 1000 * 1000}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

void watch_device_range(const void* base, std::size_t size) {
  device_ranges[range_count++ % device_ranges.size()] = {reinterpret_cast<std::uintptr_t>(base),
                                                         size};
}

void enter_step(std::size_t index) {
  unannounced_step = index;
  waiting = false;
}

void announce_step() {
  const std::size_t index = unannounced_step.exchange(kNoStep);
  if (index != kNoStep) emit(record::Begin{all_steps()[index]});
}

void leave_steps() { enter_step(kNoStep); }
void note_waiting(bool for_others) { waiting = for_others; }
void expect_distant_ranks() { grace_nanoseconds = 500'000'000; }

void allow_exit() { exit_allowed = true; }

}  // namespace gmd::probe
