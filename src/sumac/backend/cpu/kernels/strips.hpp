// Loops that make, move and count samples. Each touches exactly `count` of them.
#pragma once

#include <cstddef>

#include "sumac/graph/parameters.hpp"

namespace sumac::cpu {

struct StripKernels {
  void (*fill)(std::byte* out, const void* sample, i64 count);
  void (*gather)(std::byte* out, const std::byte* plane, const i64* indices, i64 count);
  /// Each side has its own step, in samples, from one to the next.
  void (*copy)(std::byte* out, i64 out_step, const std::byte* in, i64 in_step, i64 count);
  void (*reverse)(std::byte* out, const std::byte* in, i64 count);
  /// For f32 and f64: `first`, then each following whole number if `rising`, else the same again.
  void (*coordinates)(std::byte* out, i64 first, bool rising, i64 count);
  /// For the types that tallies take: `tally` with these samples added, or for floats, compared.
  u64 (*tally)(u64 tally, const std::byte* in, i64 count);
};

StripKernels strip_kernels(DType type);

/// The row of each key among the `rows` that are `listed` in order. One that is absent gets any.
void find_rows(u32* out, const i64* keys, i64 count, const i64* listed, i64 rows);

/// A memcpy that writes around the cache. Other threads see the bytes only after finish_streaming().
void stream_bytes(std::byte* out, const std::byte* in, i64 bytes);
void finish_streaming();

}  // namespace sumac::cpu
