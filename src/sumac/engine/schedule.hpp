// How a plan runs on given sources within given memory: its passes, and the size of their bands.
#pragma once

#include <span>

#include "sumac/engine/passes.hpp"

namespace sumac {

class Executable;

/// On the CPU, all is the host's.
struct Footprint {
  f64 host = 0;
  f64 device = 0;
};

struct Schedule : Passes {
  /// What the bands were sized for.
  Limits limits;
  /// The most that it takes at one time.
  Footprint peak;
  /// What is left for a carry that grows with the samples.
  u64 spare_bytes = Limits::kNone;
};

/// Throws MemoryLimitError or DeviceMemoryError, which says what the thinnest bands would need, if even they do not
/// fit.
Schedule make_schedule(const Executable& executable, std::span<const Source> sources,
                       std::span<const Consumer> consumers, const Limits& limits);

/// Sizes the bands of one pass. It throws as make_schedule() does.
Footprint size_bands(Pass& pass, const Executable& executable, std::span<const Source> sources,
                     std::span<const Consumer> consumers, const Limits& limits);

}  // namespace sumac
