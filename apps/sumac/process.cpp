#include "process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <limits>
#include <system_error>

#include "sumac/batch/console.hpp"
#include "sumac/io/descriptor.hpp"
#include "sumac/io/hidden_name.hpp"

namespace sumac::cli {
namespace {

// Of address space, for each thread and each of malloc's heaps: many times the 4 MB and 64 MB that they reserve.
constexpr u64 kRoomForThread = u64{32} << 20U;
constexpr u64 kRoomForHeap = u64{1} << 30U;

u64 limit_on(decltype(RLIMIT_AS) resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

/// Otherwise the next file to be opened would take its number, and be written to by mistake. Using it still fails.
void reserve_if_closed(int descriptor) {
  if (fcntl(descriptor, F_GETFD) < 0) open("/", O_PATH);
}

[[noreturn]] void end_with(const std::string& message) {
  io::abandon_unfinished_files();
  batch::print_message(message);
  _exit(kFailed);
}

std::atomic<const void*> unreadable_address = nullptr;

void on_bus_error(int number, siginfo_t* cause, void* /*context*/) {
  unreadable_address = cause->si_addr;
  io::end_from_handler(number, [] {
    if (const auto message = io::failure_of_mapping(unreadable_address)) end_with(*message);
  });
}

/// oneTBB's threads start one another, and throw where nothing catches it if they cannot.
[[noreturn]] void on_uncaught_exception() {
  try {
    if (const std::exception_ptr failure = std::current_exception()) std::rethrow_exception(failure);
  } catch (const std::exception& failure) {
    end_with(message_for(failure));
  }
  std::abort();
}

}  // namespace

std::string message_for(const std::exception& failure) {
  if (dynamic_cast<const Error*>(&failure) != nullptr) return failure.what();
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr)
    return "out of memory; give a lower --max-memory, or fewer --threads";
  const std::string what = failure.what();
  if (dynamic_cast<const std::runtime_error*>(&failure) == nullptr)
    return "this is a bug in sumac, please report it: " + what;
  // This is how oneTBB and the standard library both say it.
  const bool lacks_threads = what.ends_with(std::generic_category().message(EAGAIN));
  return lacks_threads ? "the system allows no more threads; give fewer --threads, or raise ulimit -u or -v" : what;
}

void set_up_process() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) reserve_if_closed(descriptor);
  // The driver starts sooner with one queue to the GPU than with its usual eight. The user's own setting stays.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  // By default the heap would hand each item's scratch memory back to the system, and the next would fault it in again.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  if (const u64 space = limit_on(RLIMIT_AS); space != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, static_cast<int>(std::min<u64>(1 + space / kRoomForHeap, most_threads())));

  std::set_terminate(on_uncaught_exception);
  io::guard_outputs_against_signals();
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

int most_threads() {
  // One more thread waits for signals.
  const u64 most = std::min(
      {limit_on(RLIMIT_AS) / kRoomForThread, limit_on(RLIMIT_DATA) / kRoomForThread, limit_on(RLIMIT_NPROC) - 1});
  return static_cast<int>(std::clamp<u64>(most, 1, std::numeric_limits<int>::max()));
}

}  // namespace sumac::cli
