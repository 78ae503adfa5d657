#pragma once

#include <vector>

#include "sumac/backend/cpu/kernels/feed.hpp"
#include "sumac/backend/cpu/machine.hpp"

namespace sumac::cpu {

/// A step's load program, less the last instructions that its sums can do by themselves.
struct FedLoad {
  struct Source {
    Feed feed;
    i64 sample_bytes = 0;
    /// The first of the program's results that the fold takes.
    std::size_t result = 0;
    /// The place in Frame::tallies of a tally that the fold's kernel keeps in the program's stead, or -1.
    int counter = -1;
    /// The plane, if the samples come straight from one.
    Slot plane = kNoSlot;

    /// How far ahead its kernel should fetch, to be that many pixels ahead.
    i64 bytes_ahead(i64 pixels) const { return plane != kNoSlot ? pixels * sample_bytes : 0; }

    /// Its samples in the machine's last strip, from `index` on.
    Samples in(const Machine& machine, i64 index = 0) const {
      const i64 offset = index * sample_bytes;
      return {machine.result(result) + offset,
              feed.kind == Feed::Kind::Product ? machine.result(result + 1) + offset : nullptr};
    }
  };

  enum class Tallies : u8 {
    Dropped,  ///< For a pass that only prepares for another.
    InProgram,
    InKernels,  ///< Those that a table's kernels count anyway: missing samples, or the sum of small integers.
  };

  /// Given a moment table's `points`, it prefers a PointKernel.
  FedLoad(const FoldStep& step, Tallies tallies, const PointChannels& points = {});

  /// One for each fold.
  std::vector<Source> sources;
  /// How many channels such a table has; otherwise 0.
  int point_channels = 0;
  Routine routine;
};

}  // namespace sumac::cpu
