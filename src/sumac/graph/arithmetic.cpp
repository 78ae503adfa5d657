#include "sumac/graph/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sumac/graph/scalar.hpp"

namespace sumac {
namespace {

bool is_wide(DType type) { return !holds(DType::F32, type); }

Value make_constant(Graph& graph, f64 number, DType type, i64 excess = 0) {
  Node node{.kind = node::Constant{bits_as<u64>(number), excess}, .type = type, .is_number = true};
  node.range.finite = std::isfinite(number);
  node.range.whole = std::isnan(number);
  if (node.range.finite && number == std::floor(number)) node.range = Range::between(number, number);
  return graph.add(node);
}

Value make_scalar(Op op, DType type, const Range& range, std::initializer_list<Value> operands) {
  Node node{.kind = node::Scalar{op}, .type = type, .range = range};
  for (const Value& operand : operands) node.operands.push_back(operand.id());
  return operands.begin()->graph().add(node);
}

/// A simplified result must still vary with position wherever the operand that it dropped did.
Value spread_like(Value value, Value model) {
  if (model.is_number()) return value;
  if (model.node().rows != kNoNode) return spread_over_rows(value, {model.graph(), model.node().rows});
  return spread(value, std::max(value.shape(), model.shape()));
}

std::optional<bool> known_truth(Value value) {
  while (value.node().is<node::Alias>()) value = value.operand(0);
  const auto number = as_constant(value);
  return number ? std::optional(*number != 0) : std::nullopt;
}

Value truth_like(bool holds, Value model) { return spread_like(constant(model.graph(), holds, DType::Bool), model); }

Range whole_range(Op op, const Range& a, const Range& b) {
  if (!a.whole || !b.whole) return {};
  Range range{true, a.finite && b.finite, 0, 0};
  const auto span = [&](std::initializer_list<f64> ends) {
    range.low = std::min(ends);
    range.high = std::max(ends);
  };
  switch (op) {
    case Op::Add: span({a.low + b.low, a.high + b.high}); break;
    case Op::Subtract: span({a.low - b.high, a.high - b.low}); break;
    case Op::Multiply: span({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high}); break;
    case Op::Min: span({std::min(a.low, b.low), std::min(a.high, b.high)}); break;
    case Op::Max: span({std::max(a.low, b.low), std::max(a.high, b.high)}); break;
    case Op::Choose: span({a.low, a.high, b.low, b.high}); break;
    case Op::Abs: span({std::max({a.low, -a.high, 0.0}), a.magnitude()}); break;
    case Op::Sign: span({-1, 1}); break;
    case Op::Floor:
    case Op::Ceil:
    case Op::Round: span({a.low, a.high}); break;
    case Op::Mod:
      span({0, b.low, b.high});
      range.finite &= b.low > 0 || b.high < 0;
      break;
    default: return {};
  }
  // Beyond this an f64 could overflow in the next product.
  return range.magnitude() < 0x1p500 ? range : Range{};
}

DType type_for(const Range& result, std::initializer_list<Value> operands) {
  return result.whole && result.magnitude() > kExactInF32 ? DType::F64 : arithmetic_type(operands);
}

Value fold_constants(Op op, Value a, Value b) {
  const f64 result = evaluate(op, *as_constant(a), *as_constant(b), 0);
  const Signature signature = traits_of(op).signature;
  if (signature != Signature::Float && signature != Signature::Ring) return constant(a.graph(), result, DType::Bool);
  return arithmetic_type({a, b}) == DType::F64 ? constant(a.graph(), result, DType::F64) : literal(a.graph(), result);
}

/// How the two sides of a comparison lie, so that one case serves for both orders.
struct Comparison {
  Op op;
  bool swapped = false;

  Comparison mirrored() const { return {op, !swapped}; }
  Value in(DType type, Value a, Value b) const {
    return apply(op, {convert(swapped ? b : a, type), convert(swapped ? a : b, type)});
  }
  bool holds(f64 a, f64 b) const { return evaluate(op, swapped ? b : a, swapped ? a : b, 0) != 0; }
};

bool is_long(Value value) { return is_integer(value.type()) && size_of(value.type()) == 8; }

/// Rounding keeps the order of numbers, so f64 goes wrong only where it makes two of these equal.
bool may_be_large(Value value) {
  if (const auto number = as_constant(value)) return std::abs(*number) >= kExactInF64;
  return value.type() != DType::F16 && (!value.range().whole || value.range().magnitude() >= kExactInF64);
}

i64 excess_of(Value constant) { return constant.node().as<node::Constant>().excess; }

/// A constant node reaches the back ends as an f64, so this is the sum of two.
Value exact_constant(Graph& graph, WideInteger number, DType type) {
  const auto bits = static_cast<u64>(number);
  const u64 low = bits & 0xffffffffU;
  const Value sum = apply(Op::Add, {constant(graph, static_cast<f64>(static_cast<i64>(bits - low)), DType::I64),
                                    constant(graph, static_cast<f64>(low), DType::I64)});
  return type == DType::I64 ? sum : unrank(sum, type);
}

Value with_long_literal(Comparison how, Value integer, Value literal) {
  const WideInteger number = static_cast<WideInteger>(*as_constant(literal)) + excess_of(literal);
  const bool fits = integer.type() == DType::U64 ? number >= 0 : number == static_cast<i64>(number);
  if (fits) return how.in(integer.type(), integer, exact_constant(integer.graph(), number, integer.type()));
  return truth_like(how.holds(0, *as_constant(literal)), integer);
}

Value with_unsigned(Comparison how, Value signed_one, Value unsigned_one) {
  const Value negative = apply(Op::Less, {signed_one, constant(signed_one.graph(), 0, DType::I64)});
  const Value otherwise = how.in(DType::U64, signed_one, unsigned_one);
  return how.holds(-1, 0) ? negative || otherwise : !negative && otherwise;
}

/// A float that ties with the rounded integer is whole, and within its type once rounding up beyond that is undone.
Value with_float(Comparison how, Value integer, Value real) {
  const f64 last = std::nextafter(integer.type() == DType::I64 ? 0x1p63 : 0x1p64, 0);
  const Value rounded = min(convert(integer, DType::F64), last);
  const Value ties = Comparison{Op::Equal}.in(DType::F64, rounded, real);
  return choose(ties, how.in(integer.type(), integer, real), how.in(DType::F64, rounded, real));
}

Value with_long(Comparison how, Value integer, Value other) {
  if (other.type() == integer.type()) return how.in(integer.type(), integer, other);
  if (!may_be_large(integer) || !may_be_large(other)) return how.in(DType::F64, integer, other);
  if (is_long(other))
    return integer.type() == DType::I64 ? with_unsigned(how, integer, other)
                                        : with_unsigned(how.mirrored(), other, integer);
  if (as_constant(other) && excess_of(other) != 0) return with_long_literal(how, integer, other);
  return with_float(how, integer, other);
}

Value compare(Op op, Value a, Value b) {
  const Comparison how{op};
  if (const auto first = as_constant(a), second = as_constant(b); first && second) {
    const bool holds = first == second ? how.holds(static_cast<f64>(excess_of(a)), static_cast<f64>(excess_of(b)))
                                       : how.holds(*first, *second);
    return constant(a.graph(), holds, DType::Bool);
  }
  if (is_long(a)) return with_long(how, a, b);
  return is_long(b) ? with_long(how.mirrored(), b, a) : how.in(arithmetic_type({a, b}), a, b);
}

Value logic(Op op, Value a, Value b) {
  const bool decisive = op == Op::Or;
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto known = known_truth(one)) {
      return *known == decisive ? spread_like(one, other) : spread_like(other, one);
    }
  }
  return a == b ? a : apply(op, {a, b});
}

Value arithmetic(Op op, Value a, Value b) {
  const Range range = whole_range(op, a.range(), b.range());
  const DType type = type_for(range, {a, b});
  return make_scalar(op, type, range, {convert(a, type), convert(b, type)});
}

/// For whole numbers a floored division is exact, and unlike fmod it vectorises.
Value remainder(Value a, Value b) {
  const Range range = whole_range(Op::Mod, a.range(), b.range());
  const DType type = type_for(range, {a, b});
  const f64 exact = type == DType::F32 ? kExactInF32 : kExactInF64;
  if (!range.whole || a.range().magnitude() + b.range().magnitude() > exact) return arithmetic(Op::Mod, a, b);
  a = convert(a, type);
  b = convert(b, type);
  const Value multiple = apply(Op::Multiply, {apply(Op::Floor, {apply(Op::Divide, {a, b})}), b});
  return make_scalar(Op::Subtract, type, range, {a, multiple});
}

Value repeated_product(Value base, int count) {
  if (count == 1) return convert(base, arithmetic_type({base}));
  const Value root = repeated_product(base, count / 2);
  return count % 2 == 0 ? root * root : root * root * base;
}

Value power(Value base, Value exponent) {
  // Each product of fractions rounds, so beyond a few of them pow is the more accurate.
  const f64 most_factors = base.range().whole ? 64 : 4;
  const Range& counts = exponent.range();
  if (as_constant(exponent) && counts.whole && counts.low >= 1 && counts.low <= most_factors) {
    return repeated_product(convert(base, arithmetic_type({base, exponent})), static_cast<int>(counts.low));
  }
  if (!base.range().whole || !counts.whole) return arithmetic(Op::Pow, base, exponent);
  const f64 largest = std::pow(std::max(base.range().magnitude(), 1.0), std::max(counts.high, 0.0));
  const DType type = largest > kExactInF32 ? DType::F64 : arithmetic_type({base, exponent});
  Range range;
  if (counts.low >= 0 && largest <= kExactInF64)
    range = {true, base.range().finite && counts.finite, -largest, largest};
  return make_scalar(Op::WholePow, type, range, {convert(base, type), convert(exponent, type)});
}

}  // namespace

Value literal(Graph& graph, Literal number) {
  const f64 size = std::abs(number.rounded);
  const bool beyond_f32 =
      std::isfinite(size) && (size > kExactInF32 || (size > 0 && size < std::numeric_limits<f32>::min()));
  return make_constant(graph, number.rounded,
                       beyond_f32 || graph.precision() == Precision::F64 ? DType::F64 : DType::F32, number.excess);
}

Value constant(Graph& graph, f64 number, DType type) {
  const f64 held = with_type(type, [&]<class T>(T) { return scalar::convert<f64>(scalar::convert<T>(number)); });
  return make_constant(graph, held, type);
}

std::optional<f64> as_constant(Value value) {
  return value.node().is<node::Constant>() ? std::optional(value.node().as<node::Constant>().value()) : std::nullopt;
}

Value position(Graph& graph, Axis axis, const Shape& shape) {
  Node node{.kind = node::Position{axis}, .shape = shape};
  const i64 length = line_length(shape, axis);
  node.range = Range::between(0, static_cast<f64>(length - 1));
  const bool wide = axis == Axis::Flat || node.range.high > kExactInF32 || graph.precision() == Precision::F64;
  node.type = wide ? DType::F64 : DType::F32;
  return graph.add(node);
}

Value convert(Value value, DType type) {
  if (value.type() == type) return value;
  if (const auto number = as_constant(value)) return constant(value.graph(), *number, type);
  const Range& from = value.range();
  // A widening loses nothing, so convert straight from what it widened.
  if (value.node().is_op(Op::Convert) && holds(value.type(), value.operand(0).type())) {
    return convert(value.operand(0), type);
  }
  const f64 exact = type == DType::F32 ? kExactInF32 : kExactInF64;
  const bool fits = is_float(type) ? type != DType::F16 && from.magnitude() <= exact
                                   : from.finite && from.low >= lowest_of(type) && from.high <= highest_of(type);
  const bool unchanged = holds(type, value.type()) || (from.whole && (fits || type == DType::F64));
  return make_scalar(Op::Convert, type, unchanged ? from : Range::of(type), {value});
}

Value apply(Op op, std::initializer_list<Value> operands) {
  DType type = std::rbegin(operands)->type();
  const Signature signature = traits_of(op).signature;
  if (signature == Signature::Test || signature == Signature::Compare) type = DType::Bool;
  if (signature == Signature::Rank) type = type == DType::F32 ? DType::U32 : DType::U64;
  return make_scalar(op, type, Range::of(type), operands);
}

Value unrank(Value bits, DType type) { return make_scalar(Op::Unrank, type, Range::of(type), {bits}); }

Value as_labels(Value value) {
  if (value.is_labels()) return value;
  Node node = node_over(node::Alias{}, value);
  node.is_number = value.is_number();
  node.range.labels = true;
  return value.graph().add(node);
}

Value spread(Value value, const Shape& shape) {
  if (!value.is_number() && value.shape() == shape) return value;
  Node node = node_over(node::Alias{}, value);
  node.shape = shape;
  return value.graph().add(node);
}

Value spread_over_rows(Value value, Value rows) {
  if (value.node().rows == rows.id()) return value;
  Node node = node_over(node::Alias{}, value);
  node.shape = {};
  node.operands.push_back(rows.id());
  node.rows = rows.id();
  return value.graph().add(node);
}

DType arithmetic_type(std::initializer_list<Value> operands) {
  const bool wide = std::ranges::any_of(operands, [](Value operand) { return is_wide(operand.type()); });
  return wide || operands.begin()->graph().precision() == Precision::F64 ? DType::F64 : DType::F32;
}

Value as_float(Value value) { return convert(value, is_wide(value.type()) ? DType::F64 : DType::F32); }

Value calculate(Op op, Value a) {
  if (op == Op::Not) a = truth(a);
  if (const i64 excess = as_constant(a) ? a.node().as<node::Constant>().excess : 0; excess != 0 && op == Op::Negate)
    return literal(a.graph(), {-*as_constant(a), -excess});
  if (as_constant(a)) return op == Op::Negate && a.range().whole ? 0.0 - a : fold_constants(op, a, a);
  switch (traits_of(op).signature) {
    case Signature::Logic:
      if (const auto known = known_truth(a)) return truth_like(!*known, a);
      return a.node().is_op(Op::Not) ? a.operand(0) : apply(op, {a});
    case Signature::Test: return a.range().finite ? truth_like(op == Op::IsFinite, a) : apply(op, {as_float(a)});
    default: break;
  }
  if (op == Op::Negate && a.range().whole) return 0.0 - a;  // Integers have no negative zero.
  const DType type = arithmetic_type({a});
  return make_scalar(op, type, whole_range(op, a.range(), a.range()), {convert(a, type)});
}

Value calculate(Op op, const Operand& a, const Operand& b) {
  Graph& graph = a.graph_with(b);
  const Value first = a.in(graph);
  const Value second = b.in(graph);
  const Signature signature = traits_of(op).signature;
  if (signature == Signature::Logic) return logic(op, truth(first), truth(second));
  if (signature == Signature::Compare) return compare(op, first, second);
  if (as_constant(first) && as_constant(second)) return fold_constants(op, first, second);
  if (op == Op::Mod) return remainder(first, second);
  return op == Op::Pow ? power(first, second) : arithmetic(op, first, second);
}

Value choose(Value condition, const Operand& if_true, const Operand& if_false) {
  condition = truth(condition);
  const Value a = if_true.in(condition.graph());
  const Value b = if_false.in(condition.graph());
  Range range = whole_range(Op::Choose, a.range(), b.range());
  DType type = a.type() == DType::Bool && b.type() == DType::Bool ? DType::Bool : type_for(range, {a, b});
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    const bool alike = other.is_labels() && other.type() == one.type();
    if (!one.is_labels() || (as_constant(other) != 0.0 && !alike)) continue;
    type = one.type();
    range.labels = true;
  }
  if (const auto known = known_truth(condition)) {
    return spread_like(spread_like(convert(*known ? a : b, type), *known ? b : a), condition);
  }
  return make_scalar(Op::Choose, type, range, {condition, convert(a, type), convert(b, type)});
}

Value keep_if(Value condition, Value value, f64 otherwise) {
  if (known_truth(condition) == std::optional(true)) return spread_like(value, condition);
  const Value other = constant(value.graph(), otherwise, value.type());
  return make_scalar(Op::Choose, value.type(), whole_range(Op::Choose, value.range(), other.range()),
                     {condition, value, other});
}

Value all_finite(std::span<const Value> values) {
  Value all = is_finite(values.front());
  for (const Value& value : values.subspan(1)) all = all && is_finite(value);
  return all;
}

}  // namespace sumac
