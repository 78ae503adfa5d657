#include "sumac/graph/op.hpp"

#include <array>
#include <stdexcept>

#include "sumac/graph/scalar.hpp"

namespace sumac {
namespace {

template <Signature kSignature, int kOperands, class Function>
f64 call(const Function& function, f64 a, f64 b, f64 c) {
  if constexpr (kSignature == Signature::Rank || kSignature == Signature::Unrank || kSignature == Signature::Convert) {
    throw std::logic_error("this operation depends on its types");
  } else if constexpr (kSignature == Signature::Choose) {
    return function(a != 0, b, c);
  } else if constexpr (kSignature == Signature::Logic && kOperands == 1) {
    return function(a != 0);
  } else if constexpr (kSignature == Signature::Logic) {
    return function(a != 0, b != 0);
  } else if constexpr (kOperands == 1) {
    return function(a);
  } else {
    return function(a, b);
  }
}

}  // namespace

const OpTraits& traits_of(Op op) {
#define SUMAC_TRAITS(name, function, operands, signature) OpTraits{#function, operands, Signature::signature},
  static constexpr std::array kTraits = {SUMAC_FOR_EACH_OP(SUMAC_TRAITS)};
#undef SUMAC_TRAITS
  return kTraits.at(static_cast<std::size_t>(op));
}

f64 evaluate(Op op, f64 a, f64 b, f64 c) {
#define SUMAC_CASE(name, function, operands, signature) \
  case Op::name: return call<Signature::signature, operands>([](auto... x) { return scalar::function(x...); }, a, b, c);
  switch (op) { SUMAC_FOR_EACH_OP(SUMAC_CASE) }
#undef SUMAC_CASE
  throw std::logic_error("unknown operation");
}

}  // namespace sumac
