#include "emulator/threads.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace sumac::test::emulator {

Place place;

namespace {

constexpr unsigned kWarp = 32;
constexpr std::size_t kStackBytes = std::size_t{256} << 10U;

enum class Waiting { Nothing, Warp, Block, Finished };

struct Fibre {
  ucontext_t context{};
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  Waiting waiting = Waiting::Nothing;
  unsigned offered = 0;
};

struct Scheduler {
  ucontext_t context{};
  std::vector<Fibre> fibres = std::vector<Fibre>(1024);
  std::array<unsigned, kWarp> exchanged{};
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
  swapcontext(&own.context, &scheduler().context);
}

/// Each fibre lives on from block to block, since making one is slow.
void run_threads() {
  while (true) {
    scheduler().kernel(scheduler().arguments, scheduler().parameters);
    wait_for(Waiting::Finished);
  }
}

void start(Fibre& fibre) {
  getcontext(&fibre.context);
  fibre.context.uc_stack = {fibre.stack.get(), 0, kStackBytes};
  makecontext(&fibre.context, run_threads, 0);
}

/// Runs a warp until it finishes or reaches a barrier, and says which.
Waiting run_warp(unsigned first) {
  const std::span lanes = std::span(scheduler().fibres).subspan(first, kWarp);
  do {
    for (unsigned lane = 0; lane < kWarp; ++lane) {
      place.thread.x = first + lane;
      swapcontext(&scheduler().context, &lanes[lane].context);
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

void run_grid(Kernel kernel, unsigned blocks, unsigned threads, const void* arguments, const void* parameters) {
  if (blocks == 0 || threads % kWarp != 0) throw std::logic_error("a GPU would refuse this launch");
  scheduler().kernel = kernel;
  scheduler().arguments = arguments;
  scheduler().parameters = parameters;
  for (unsigned thread = 0; thread < threads; ++thread) start(scheduler().fibres.at(thread));
  // Blocks and warps run last to first, so that code which counts on their order fails.
  for (unsigned block = blocks; block-- > 0;) {
    place = {{0}, {block}, {threads}, {blocks}};
    for (Waiting reached = Waiting::Block; reached != Waiting::Finished;) {
      reached = run_warp(threads - kWarp);
      for (unsigned first = threads - kWarp; first > 0;) {
        if (run_warp(first -= kWarp) != reached) throw std::logic_error("a warp missed a barrier");
      }
    }
  }
}

}  // namespace sumac::test::emulator
