// The threads of one block as fibres, which is enough to give barriers and shuffles their meaning.
#pragma once

namespace sumac::test::emulator {

struct Index {
  unsigned x;
};

struct Place {
  Index thread;
  Index block;
  Index threads;
  Index blocks;
};

/// Of the thread that is running.
extern Place place;

/// Waits for the whole warp, and gives what each of its lanes passed.
const unsigned* exchange_in_warp(unsigned own);
void wait_for_block();
/// Waits likewise, and gives 1 if any thread passed true.
int any_in_block(bool own);

using Kernel = void (*)(const void* arguments, const void* parameters);

/// Throws if the lanes of a warp do not all reach the same exchange or barrier.
void run_grid(Kernel kernel, unsigned blocks, unsigned threads, const void* arguments, const void* parameters);

}  // namespace sumac::test::emulator
