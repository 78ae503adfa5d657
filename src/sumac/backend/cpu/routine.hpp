#pragma once

#include <vector>

#include "sumac/backend/cpu/kernels/pointwise.hpp"
#include "sumac/backend/cpu/kernels/strips.hpp"
#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/plan/program.hpp"

namespace sumac::cpu {

/// A program made ready for a Machine: each instruction has its kernel, and a register that holds a strip of pixels.
struct Routine {
  /// What most actions need comes first, in one cache line: a long program's actions compete with its registers for L1.
  struct alignas(kCacheLine) Action {
    PointwiseKernel kernel = nullptr;
    /// Where its register starts in the machine's memory.
    i64 offset = 0;
    /// Its place in the program, which is how operands name it.
    int value = 0;
    /// It calls its kernel, and has nothing to write, tally or fetch.
    bool only_computes = false;
    Instruction instruction;
    i64 sample_bytes = 0;
    /// For a value that is the same everywhere: a block of it, or a strip if more than kernels read it.
    i64 uniform_samples = 0;
    /// For a position of type bool: the coordinates at which it holds.
    Band passing;
    StripKernels strips{};
    std::vector<Program::Write> writes;
    /// Places in `tallies`.
    std::vector<int> tallies;
    /// Its share in fetching the next strip: some pixels of a plane. Asking for all at once would stall.
    struct {
      Slot slot = kNoSlot;
      i64 sample_bytes = 0;
      i64 begin = 0;
      i64 end = 0;
    } prefetch;
  };

  /// Leaves out the instructions that no result, write or tally needs.
  explicit Routine(Program program);

  /// Those that give the same value for every pixel, and so run once; and the others.
  std::vector<Action> uniform;
  std::vector<Action> varying;
  std::vector<int> results;
  std::vector<Program::Tally> tallies;
  int values = 0;
  /// The most pixels that it takes at a time, a power of two.
  i64 strip = 0;
  i64 register_bytes = 0;
  i64 bytes_written_per_pixel = 0;
};

}  // namespace sumac::cpu
