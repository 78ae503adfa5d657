// The one table of scalar operations.
#pragma once

#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac {

/// X(name, function in scalar.hpp, operand count, signature). All operands have one type T, but for Choose's first:
///   Float    T is f32 or f64; gives T            Ring     T is f32, f64, i64 or u32; gives T
///   Test     T is f32 or f64; gives bool         Compare  T is f32, f64, i64 or u64; gives bool
///   Logic    T is bool; gives bool               Rank     f32 gives u32; f64, i64 and u64 give u64
///   Choose   bool, T, T of any type; gives T     Convert  any type to any other
///   Unrank   the bits of a rank, in i64 or u64; gives f32, f64, i64 or u64. Or in u32; gives f32
// clang-format off
#define SUMAC_FOR_EACH_OP(X)               \
  X(Add, add, 2, Ring)                     \
  X(Subtract, subtract, 2, Ring)           \
  X(Multiply, multiply, 2, Ring)           \
  X(Divide, divide, 2, Float)              \
  X(Mod, mod, 2, Float)                    \
  X(Pow, pow, 2, Float)                    \
  X(WholePow, whole_pow, 2, Float)         \
  X(Atan2, atan2, 2, Float)                \
  X(Hypot, hypot, 2, Float)                \
  X(Min, min, 2, Float)                    \
  X(Max, max, 2, Float)                    \
  X(Negate, negate, 1, Float)              \
  X(Abs, abs, 1, Float)                    \
  X(Sign, sign, 1, Float)                  \
  X(Floor, floor, 1, Float)                \
  X(Ceil, ceil, 1, Float)                  \
  X(Round, round, 1, Float)                \
  X(Sqrt, sqrt, 1, Float)                  \
  X(Exp, exp, 1, Float)                    \
  X(Log, log, 1, Float)                    \
  X(Log2, log2, 1, Float)                  \
  X(Log10, log10, 1, Float)                \
  X(Sin, sin, 1, Float)                    \
  X(Cos, cos, 1, Float)                    \
  X(Tan, tan, 1, Float)                    \
  X(Asin, asin, 1, Float)                  \
  X(Acos, acos, 1, Float)                  \
  X(Atan, atan, 1, Float)                  \
  X(LeadingPower, leading_power, 1, Float) \
  X(IsNan, is_nan, 1, Test)                \
  X(IsFinite, is_finite, 1, Test)          \
  X(Less, less, 2, Compare)                \
  X(LessEqual, less_equal, 2, Compare)     \
  X(Equal, equal, 2, Compare)              \
  X(NotEqual, not_equal, 2, Compare)       \
  X(And, both, 2, Logic)                   \
  X(Or, either, 2, Logic)                  \
  X(Not, invert, 1, Logic)                 \
  X(Rank, rank, 1, Rank)                   \
  X(ReverseRank, reverse_rank, 1, Rank)    \
  X(Unrank, unrank, 1, Unrank)             \
  X(Choose, choose, 3, Choose)             \
  X(Convert, convert, 1, Convert)
// clang-format on

#define SUMAC_OP_NAME(name, ...) name,
enum class Op : u8 { SUMAC_FOR_EACH_OP(SUMAC_OP_NAME) };
#undef SUMAC_OP_NAME

enum class Signature : u8 { Float, Ring, Test, Compare, Logic, Rank, Unrank, Choose, Convert };

struct OpTraits {
  std::string_view function;
  int operands;
  Signature signature;
};

const OpTraits& traits_of(Op op);

/// The operation on f64 operands, with bools as 0 and 1, for folding constants. Not for ranks or Convert.
f64 evaluate(Op op, f64 a, f64 b, f64 c);

}  // namespace sumac
