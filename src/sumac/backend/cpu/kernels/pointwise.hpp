// One loop for each scalar operation and type.
#pragma once

#include <cstddef>

#include "sumac/core/dtype.hpp"
#include "sumac/graph/op.hpp"

namespace sumac::cpu {

/// Blocks of kBlock samples, `stride` bytes apart. A value that is the same everywhere is one block with stride 0.
struct Operand {
  const std::byte* data = nullptr;
  i64 stride = 0;
};

/// Reads and writes `count` samples rounded up to whole blocks. `out` overlaps no operand.
using PointwiseKernel = void (*)(std::byte* out, const Operand& a, const Operand& b, const Operand& c, i64 count);

/// `operand` is the type of the operation's last operand. Comparisons take u8, u16 and i16 too.
PointwiseKernel pointwise_kernel(Op op, DType operand, DType result);

/// Op::Divide of floats, for a divisor that is the same everywhere. Null unless `result` is `type`, or f32.
PointwiseKernel uniform_division_kernel(DType type, DType result);

/// Two operations in one pass, each rounded as ever: `outer(inner(a, b), c)`, or with `inner_last`,
/// `outer(c, inner(a, b))`. Null unless both add, subtract or multiply floats, or are logic.
PointwiseKernel paired_kernel(Op inner, Op outer, bool inner_last, DType type);

}  // namespace sumac::cpu
