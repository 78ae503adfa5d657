#include "emulator/threads.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace sumac::test::emulator {

Place place;

namespace {

constexpr unsigned kWarp = 32;
constexpr std::size_t kStackBytes = std::size_t{256} << 10U;

enum class Waiting { Nothing, Warp, Block, Finished };

/// Where __builtin_setjmp keeps its place. Unlike swapcontext it makes no system call, which is ten times as fast.
using Resume = std::array<void*, 5>;

[[gnu::noinline]] void jump_to(Resume& resume) { __builtin_longjmp(resume.data(), 1); }

[[gnu::noinline]] void switch_over(Resume& from, Resume& to) {
  if (__builtin_setjmp(from.data()) == 0) jump_to(to);
}

struct Fibre {
  Resume resume{};
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  Waiting waiting = Waiting::Nothing;
  unsigned offered = 0;
};

struct Scheduler {
  Resume resume{};
  std::vector<Fibre> fibres = std::vector<Fibre>(1024);
  std::array<unsigned, kWarp> exchanged{};
  bool any_so_far = false;
  bool any_at_barrier = false;
  Kernel kernel = nullptr;
  const void* arguments = nullptr;
  const void* parameters = nullptr;
};

Scheduler& scheduler() {
  static Scheduler instance;
  return instance;
}

void wait_for(Waiting what) {
  Fibre& own = scheduler().fibres[place.thread.x];
  own.waiting = what;
  switch_over(own.resume, scheduler().resume);
}

/// Each fibre lives on from block to block, since making one is slow.
void run_threads() {
  while (true) {
    wait_for(Waiting::Finished);
    scheduler().kernel(scheduler().arguments, scheduler().parameters);
  }
}

[[gnu::noinline]] void start(unsigned thread) {
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {scheduler().fibres.at(thread).stack.get(), 0, kStackBytes};
  makecontext(&context, run_threads, 0);
  place.thread.x = thread;
  if (__builtin_setjmp(scheduler().resume.data()) == 0) setcontext(&context);
}

/// Runs a warp until it finishes or reaches a barrier, and says which.
Waiting run_warp(unsigned first) {
  const std::span lanes = std::span(scheduler().fibres).subspan(first, kWarp);
  do {
    for (unsigned lane = 0; lane < kWarp; ++lane) {
      place.thread.x = first + lane;
      switch_over(scheduler().resume, lanes[lane].resume);
    }
    if (std::ranges::count(lanes, lanes[0].waiting, &Fibre::waiting) != kWarp)
      throw std::logic_error("a warp diverged");
    std::ranges::transform(lanes, scheduler().exchanged.begin(), &Fibre::offered);
  } while (lanes[0].waiting == Waiting::Warp);
  return lanes[0].waiting;
}

}  // namespace

const unsigned* exchange_in_warp(unsigned own) {
  scheduler().fibres[place.thread.x].offered = own;
  wait_for(Waiting::Warp);
  return scheduler().exchanged.data();
}

void wait_for_block() { wait_for(Waiting::Block); }

int any_in_block(bool own) {
  scheduler().any_so_far |= own;
  wait_for_block();
  return scheduler().any_at_barrier ? 1 : 0;
}

void run_grid(Kernel kernel, unsigned blocks, unsigned threads, const void* arguments, const void* parameters) {
  if (blocks == 0 || threads % kWarp != 0) throw std::logic_error("a GPU would refuse this launch");
  scheduler().kernel = kernel;
  scheduler().arguments = arguments;
  scheduler().parameters = parameters;
  for (unsigned thread = 0; thread < threads; ++thread) start(thread);
  // Blocks and warps run last to first, so that code which counts on their order fails.
  for (unsigned block = blocks; block-- > 0;) {
    place = {{0}, {block}, {threads}, {blocks}};
    for (Waiting reached = Waiting::Block; reached != Waiting::Finished;) {
      scheduler().any_at_barrier = std::exchange(scheduler().any_so_far, false);
      reached = run_warp(threads - kWarp);
      for (unsigned end = threads - kWarp; end > 0; end -= kWarp) {
        if (run_warp(end - kWarp) != reached) throw std::logic_error("a warp missed a barrier");
      }
    }
  }
}

}  // namespace sumac::test::emulator
