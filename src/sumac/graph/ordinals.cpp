#include "sumac/graph/ordinals.hpp"

#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"

namespace sumac {
namespace {

std::optional<DType> type_to_count_in(Value samples, bool spare, DType narrowest) {
  const Range& range = samples.range();
  if (!range.whole || range.magnitude() > kExactInF64) return std::nullopt;
  for (const DType type : {DType::U8, DType::U16, DType::U32}) {
    if (type >= narrowest && range.high - range.low + (spare ? 1 : 0) <= highest_of(type)) return type;
  }
  return std::nullopt;
}

}  // namespace

Ordinals::Ordinals(Value samples, bool spare, DType narrowest) : samples_(samples) {
  if (const auto type = type_to_count_in(samples, spare, narrowest)) {
    low_ = samples.range().low;
    codes_ = convert(low_ == 0.0 ? samples : samples - *low_, *type);
  } else {
    codes_ = apply(Op::Rank, {comparable(samples)});
  }
  if (!spare) return;
  if (!low_ && !is_float(comparable(samples).type())) {
    // 64-bit integers have no code to spare, so the last few share one.
    const f64 last = std::nextafter(highest_of(DType::U64), 0);
    codes_ = keep_if(apply(Op::Less, {codes_, constant(samples.graph(), last, DType::U64)}), codes_, last);
  }
  codes_ = keep_if(!is_nan(samples), codes_, highest_of(codes_.type()));
}

Value Ordinals::samples_of(Value codes) const {
  Value samples;
  if (low_) {
    samples = convert(low_ == 0.0 ? codes : codes + *low_, samples_.type());
    if (!samples_.range().finite) samples = keep_if(codes < highest_of(codes.type()), samples, NAN);
  } else {
    // The greatest rank is that of a NaN.
    samples = convert(unrank(codes, comparable(samples_).type()), samples_.type());
  }
  Node same_range = node_over(node::Alias{}, samples);
  same_range.range = samples_.range();
  return samples.graph().add(same_range);
}

}  // namespace sumac
