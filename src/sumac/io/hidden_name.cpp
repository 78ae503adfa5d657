#include "sumac/io/hidden_name.hpp"

#include <fmt/format.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace sumac::io {
namespace {

/// The hidden files that exist now. Each is created and registered under the lock, so a signal misses none.
struct Unfinished {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
  unsigned long created = 0;
};

Unfinished& unfinished() {
  static auto* const instance = new Unfinished;  // Never destroyed: a signal may come while the program exits.
  return *instance;
}

std::atomic<bool> guarded = false;
std::atomic<int> caught_signal = 0;
std::atomic<void (*)()> explain_signal = nullptr;
sem_t signal_caught;

/// A handler may not take a lock, so it wakes this thread.
void clean_up_after_signal() {
  while (sem_wait(&signal_caught) != 0) {
  }
  if (const auto explain = explain_signal.load()) explain();
  abandon_unfinished_files();
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
}

void on_signal(int number) {
  caught_signal = number;
  sem_post(&signal_caught);
}

}  // namespace

void end_from_handler(int signal, void (*explain)()) {
  explain_signal = explain;
  on_signal(signal);
  for (;;) pause();
}

void abandon_unfinished_files() {
  unfinished().mutex.lock();
  for (const std::filesystem::path& path : unfinished().paths) unlink(path.c_str());
}

void guard_outputs_against_signals() {
  if (guarded.exchange(true)) return;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sem_init(&signal_caught, 0, 0);
  std::thread(clean_up_after_signal).detach();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

HiddenName::~HiddenName() {
  if (!exists()) return;
  const std::scoped_lock lock(unfinished().mutex);
  unlink(path_.c_str());
  unfinished().paths.erase(path_);
}

bool HiddenName::create_beside(const std::filesystem::path& target,
                               const std::function<bool(const char* name)>& create) {
  constexpr std::size_t kLongestStem = 128;
  const std::string stem = target.filename().native().substr(0, kLongestStem);
  const std::scoped_lock lock(unfinished().mutex);
  do {
    std::filesystem::path path =
        target.parent_path() / fmt::format(".{}.{}-{}.tmp", stem, getpid(), unfinished().created++);
    if (create(path.c_str())) {
      path_ = std::move(path);
      unfinished().paths.insert(path_);
      return true;
    }
  } while (errno == EEXIST);
  return false;
}

bool HiddenName::rename_to(const std::filesystem::path& target) {
  if (std::rename(path_.c_str(), target.c_str()) != 0) return false;
  const std::scoped_lock lock(unfinished().mutex);
  unfinished().paths.erase(std::exchange(path_, {}));
  return true;
}

}  // namespace sumac::io
