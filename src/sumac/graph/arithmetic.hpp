// Pointwise values, and the rules that give them their types.
#pragma once

#include <initializer_list>
#include <optional>

#include "sumac/graph/graph.hpp"
#include "sumac/graph/literal.hpp"

namespace sumac {

/// Whole numbers up to these are exact in f32 and in f64.
inline constexpr f64 kExactInF32 = 0x1p24;
inline constexpr f64 kExactInF64 = 0x1p53;

/// A number as a user writes it: f32 unless it is too large or small for that, but with all its digits if it meets f64.
Value literal(Graph& graph, Literal number);
Value constant(Graph& graph, f64 number, DType type);
std::optional<f64> as_constant(Value value);
Value position(Graph& graph, Axis axis, const Shape& shape);

/// As scalar::convert does it.
Value convert(Value value, DType type);
/// One operation on operands that already have its type. Nothing is promoted, and integers wrap.
Value apply(Op op, std::initializer_list<Value> operands);
/// The value of `type` whose rank has these bits.
Value unrank(Value bits, DType type);
/// The same whole numbers, known to name objects.
Value as_labels(Value value);

/// The value as a plane of `shape`: a number everywhere, or a 2D plane in each slice.
Value spread(Value value, const Shape& shape);
/// The value as a column as long as `rows`.
Value spread_over_rows(Value value, Value rows);

/// f64 if any operand is wide or the graph asks for it, else f32.
DType arithmetic_type(std::initializer_list<Value> operands);
/// The value in f32 or f64, whichever is the first to hold it.
Value as_float(Value value);

/// A value, or a number that becomes a literal beside one.
class Operand {
 public:
  Operand(Value value) : value_(value) {}
  Operand(f64 number) : number_(number) {}

  Graph& graph_with(const Operand& other) const { return (value_ ? value_ : other.value_)->graph(); }
  Value in(Graph& graph) const { return value_ ? *value_ : literal(graph, number_); }

 private:
  std::optional<Value> value_;
  f64 number_ = 0;
};

// The operations of the expression language, with its promotions.
Value calculate(Op op, Value a);
Value calculate(Op op, const Operand& a, const Operand& b);
Value choose(Value condition, const Operand& if_true, const Operand& if_false);
/// False for 0 and NaN.
inline Value truth(Value value) { return convert(value, DType::Bool); }

inline Value operator+(const Operand& a, const Operand& b) { return calculate(Op::Add, a, b); }
inline Value operator-(const Operand& a, const Operand& b) { return calculate(Op::Subtract, a, b); }
inline Value operator*(const Operand& a, const Operand& b) { return calculate(Op::Multiply, a, b); }
inline Value operator/(const Operand& a, const Operand& b) { return calculate(Op::Divide, a, b); }
inline Value operator%(const Operand& a, const Operand& b) { return calculate(Op::Mod, a, b); }
inline Value operator<(const Operand& a, const Operand& b) { return calculate(Op::Less, a, b); }
inline Value operator>(const Operand& a, const Operand& b) { return calculate(Op::Less, b, a); }
inline Value operator<=(const Operand& a, const Operand& b) { return calculate(Op::LessEqual, a, b); }
inline Value operator>=(const Operand& a, const Operand& b) { return calculate(Op::LessEqual, b, a); }
inline Value operator&&(Value a, Value b) { return calculate(Op::And, a, b); }
inline Value operator||(Value a, Value b) { return calculate(Op::Or, a, b); }
inline Value operator!(Value a) { return calculate(Op::Not, a); }
inline Value operator-(Value a) { return calculate(Op::Negate, a); }
inline Value equal(const Operand& a, const Operand& b) { return calculate(Op::Equal, a, b); }
inline Value not_equal(const Operand& a, const Operand& b) { return calculate(Op::NotEqual, a, b); }
inline Value min(const Operand& a, const Operand& b) { return calculate(Op::Min, a, b); }
inline Value max(const Operand& a, const Operand& b) { return calculate(Op::Max, a, b); }
inline Value clamp(Value a, const Operand& low, const Operand& high) { return min(max(a, low), high); }
inline Value abs(Value a) { return calculate(Op::Abs, a); }
inline Value floor(Value a) { return calculate(Op::Floor, a); }
inline Value sqrt(Value a) { return calculate(Op::Sqrt, a); }
inline Value is_nan(Value a) { return calculate(Op::IsNan, a); }
inline Value is_finite(Value a) { return calculate(Op::IsFinite, a); }

/// `value` where `condition` holds and `otherwise` elsewhere, in the value's own type.
Value keep_if(Value condition, Value value, f64 otherwise);
Value all_finite(std::span<const Value> values);

}  // namespace sumac
