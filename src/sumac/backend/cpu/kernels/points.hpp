// The loops of a moment table of float points. They form every term in registers, from one reading of each point.
#pragma once

#include <span>

#include "sumac/backend/cpu/kernels/sweeps.hpp"

namespace sumac::cpu {

inline constexpr int kMostPointChannels = 3;

/// Sweeps one piece for each term: the count, the channels, and their products in upper-triangle order. Only the
/// channels' pieces have samples, whose rows are `pitch` samples apart. It gives the same bytes as a sweep of each term
/// would, and a Table returns how many points it skipped because a channel was not finite.
using PointKernel = u64 (*)(std::span<const Piece> terms, i64 pitch);

/// For Down, which gives no `out`, or Table, with channels of f32 or f64.
PointKernel point_kernel(Sweep sweep, int channels, DType type);

}  // namespace sumac::cpu
