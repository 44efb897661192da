#include "system/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "model/errors.h"
#include "system/descriptor.h"

namespace gmd::inline system {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// Launchers need up to two seconds to end their ranks and remove their files.
constexpr auto kTimeToEnd = 3s;
constexpr auto kTimeToEndUnasked = 2500ms;
constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP};

volatile std::sig_atomic_t interrupt = 0;

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw Shortage(std::string("cannot make a pipe: ") + std::strerror(errno));
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

class Child {
 public:
  explicit Child(const Job& job) : job_(&job), stop_at_(started_ + job.deadline) {
    const Words variables = job.environment.assignments();
    const auto arguments = pointers_to(job.command);
    const auto environment = pointers_to(variables);
    std::array<Pipe, 2> streams;
    Pipe failure;
    pid_ = fork();
    if (pid_ < 0) throw Shortage(std::string("cannot start a process: ") + std::strerror(errno));
    if (pid_ == 0) {
      setsid();
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      const rlimit no_core{0, 0};
      setrlimit(RLIMIT_CORE, &no_core);
      std::signal(SIGPIPE, SIG_DFL);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(streams[0].writer.get(), STDOUT_FILENO);
      dup2(streams[1].writer.get(), STDERR_FILENO);
      execve(arguments[0], arguments.data(), environment.data());
      _exit(write(failure.writer.get(), &errno, sizeof errno) > 0 ? 127 : 126);
    }
    failure.writer = Descriptor();
    if (read(failure.reader.get(), &result_.status, sizeof result_.status) > 0)
      result_.ending = Ending::not_started;
    for (std::size_t i = 0; i < streams.size(); ++i) {
      streams_[i] = std::move(streams[i].reader);
      fcntl(streams_[i].get(), F_SETFL, O_NONBLOCK);
    }
  }

  void add_streams(std::vector<pollfd>& watched) const {
    for (const Descriptor& stream : streams_) {
      if (stream) watched.push_back({stream.get(), POLLIN, 0});
    }
  }

  /// Returns whether the child is still running.
  bool advance() {
    if (pid_ == 0) return false;
    read_streams();
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_) {
      finish(status);
      return false;
    }
    if (interrupt != 0 && !stopping_)
      stop_at_ = std::min(stop_at_, Clock::now() + (job_->is_starting() ? kTimeToEndUnasked : 0ms));
    if (Clock::now() >= stop_at_) stop();
    return true;
  }

  [[nodiscard]] const JobResult& result() const { return result_; }

 private:
  /// Takes a bounded amount, so that a flood cannot keep the deadline from being checked.
  void read_streams() {
    std::array<char, 65536> block{};
    for (const Stream stream : {Stream::output, Stream::error}) {
      Descriptor& source = streams_[static_cast<std::size_t>(stream)];
      for (int blocks = 0; source && blocks < 16; ++blocks) {
        const ssize_t size = read(source.get(), block.data(), block.size());
        if (size == 0) source = Descriptor();
        if (size <= 0) break;
        if (job_->on_output(stream, {block.data(), static_cast<std::size_t>(size)}) && !settled_ &&
            !stopping_) {
          settled_ = true;
          stop_at_ = std::min(stop_at_, Clock::now() + kTimeToEndUnasked);
        }
      }
    }
  }

  /// The launcher alone is asked first: it knows where its ranks are.
  void stop() {
    kill(pid_, stopping_ ? SIGKILL : SIGTERM);
    result_.ending = settled_ ? Ending::stopped : Ending::timed_out;
    stopping_ = true;
    stop_at_ = Clock::now() + kTimeToEnd;
  }

  void finish(int status) {
    kill(-pid_, SIGKILL);
    pid_ = 0;
    read_streams();
    streams_ = {};
    result_.duration =
        std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - started_);
    if (result_.ending != Ending::exited) return;
    if (WIFSIGNALED(status)) result_.ending = Ending::signalled;
    result_.status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  }

  const Job* job_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point stop_at_;
  pid_t pid_ = 0;
  std::array<Descriptor, 2> streams_;
  bool settled_ = false;
  bool stopping_ = false;
  JobResult result_;
};

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  siginfo_t any{};
  if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0) return children;
  // Without FileSystem, which can throw: a destructor calls this.
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const auto pid = to_number<pid_t>(entry->path().filename().string());
    if (!pid) continue;
    std::string status;
    std::getline(std::ifstream(entry->path() / "stat"), status, '\0');
    const Words fields = split(std::string_view(status).substr(status.rfind(')') + 1), " ");
    if (fields.size() > 1 && to_number<pid_t>(fields[1]) == getpid()) children.push_back(*pid);
  }
  return children;
}

/// Ranks and daemons leave the launcher's process group, but as orphans they become our children.
class OrphanSweep {
 public:
  OrphanSweep() : inherited_(own_children()) { prctl(PR_SET_CHILD_SUBREAPER, 1); }
  OrphanSweep(const OrphanSweep&) = delete;
  OrphanSweep& operator=(const OrphanSweep&) = delete;

  ~OrphanSweep() {
    // A rank that is stuck in a driver cannot be killed, so the wait has an end.
    const auto give_up = Clock::now() + kTimeToEnd;
    for (bool found = true; found && Clock::now() < give_up;) {
      found = false;
      for (const pid_t pid : own_children()) {
        if (has(inherited_, pid)) continue;
        found = true;
        kill(pid, SIGKILL);
        if (waitpid(pid, nullptr, WNOHANG) == 0) poll(nullptr, 0, 1);
      }
    }
  }

 private:
  std::vector<pid_t> inherited_;  ///< a shell that exec'd the tool can leave it children
};

}  // namespace

std::vector<JobResult> run_jobs(const std::vector<Job>& jobs) {
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, exit statuses would be lost
  const OrphanSweep sweep;
  std::vector<Child> children(jobs.begin(), jobs.end());
  for (bool running = true; running;) {
    std::vector<pollfd> watched;
    for (const Child& child : children) child.add_streams(watched);
    // A child that has closed its streams is about to end.
    poll(watched.data(), watched.size(), watched.empty() ? 1 : 20);
    running = false;
    for (Child& child : children) running = child.advance() || running;
  }
  std::vector<JobResult> results;
  results.reserve(children.size());
  for (const Child& child : children) results.push_back(child.result());
  return results;
}

InterruptGuard::InterruptGuard() {
  for (const int signal : kInterrupts) {
    const auto previous = std::signal(signal, [](int number) { interrupt = number; });
    if (previous == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);  // under nohup
  }
}

InterruptGuard::~InterruptGuard() {
  for (const int signal : kInterrupts) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void InterruptGuard::throw_if_interrupted() {
  if (interrupt != 0) throw Interrupted(interrupt);
}

void become(const Words& command, const Environment& environment) {
  const Words variables = environment.assignments();
  execve(command.at(0).c_str(), pointers_to(command).data(), pointers_to(variables).data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + command[0]);
}

}  // namespace gmd::inline system
