#include "sumac/backend/cpu/kernels/pointwise.hpp"

#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

#include "sumac/backend/cpu/tuning.hpp"
#include "sumac/graph/scalar.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sumac/backend/cpu/kernels/pointwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sumac::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Compilers vectorise loops over plain integers, but not over bools or structs.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, u8, std::conditional_t<std::is_same_v<T, f16>, u16, T>>;

template <class T>
HWY_INLINE T from_stored(Stored<T> sample) {
  if constexpr (std::is_same_v<T, f16>) {
    return {sample};
  } else {
    return static_cast<T>(sample);
  }
}

template <class T>
HWY_INLINE Stored<T> to_stored(T sample) {
  if constexpr (std::is_same_v<T, f16>) {
    return sample.bits;
  } else {
    return sample;
  }
}

template <class Function, class... In>
struct Loop {
  using Out = Stored<decltype(Function::of(In{}...))>;

  static HWY_INLINE void block(Out* HWY_RESTRICT out, const Stored<In>* HWY_RESTRICT... in) {
    if constexpr (!(std::is_same_v<In, f16> || ...) && requires { Function::quickly(out, in...); }) {
      if (Function::quickly(out, in...)) return;
    }
    for (i64 i = 0; i < kBlock; ++i) out[i] = to_stored(Function::of(from_stored<In>(in[i])...));
  }

  template <class... Operands>
  static HWY_INLINE void blocks(std::byte* out, i64 count, Operands... in) {
    for (i64 i = 0; i < count; i += kBlock) {
      block(reinterpret_cast<Out*>(out) + i, reinterpret_cast<const Stored<In>*>(in.data)...);
      ((in.data += in.stride), ...);
    }
  }

  static void run(std::byte* out, const Operand& a, const Operand& b, const Operand& c, i64 count) {
    if constexpr (sizeof...(In) == 1) {
      blocks(out, count, a);
    } else if constexpr (sizeof...(In) == 2) {
      blocks(out, count, a, b);
    } else {
      blocks(out, count, a, b, c);
    }
  }
};

#define SUMAC_DEFINE_FUNCTION(name, function, ...) \
  struct name##Function {                          \
    template <class... In>                         \
    static HWY_INLINE auto of(In... in) {          \
      return scalar::function(in...);              \
    }                                              \
  };
SUMAC_FOR_EACH_OP(SUMAC_DEFINE_FUNCTION)
#undef SUMAC_DEFINE_FUNCTION

template <class D, class V>
HWY_INLINE hn::Vec<D> float_of(D d, V of_i32) {
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(i32))
    return hn::ConvertTo(d, of_i32);
  else
    return hn::PromoteTo(d, of_i32);
}

template <class To>
struct ConvertTo {
  template <class From>
  static HWY_INLINE To of(From sample) {
    return scalar::convert<To>(sample);
  }

  /// From a bool too, for which the compiler would branch. It would also widen in several steps.
  template <class From>
  static HWY_INLINE bool quickly(To* HWY_RESTRICT out, const From* HWY_RESTRICT in)
    requires scalar::kFloat<To> && std::is_integral_v<From> && (sizeof(From) < sizeof(i32))
  {
    const hn::CappedTag<To, kBlock> d;
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
      const auto narrow = hn::LoadU(hn::Rebind<From, decltype(d)>{}, in + i);
      hn::StoreU(float_of(d, hn::PromoteTo(hn::Rebind<i32, decltype(d)>{}, narrow)), d, out + i);
    }
    return true;
  }

  /// AVX2 converts only signed integers, which most sums fit.
  static HWY_INLINE bool quickly(To* HWY_RESTRICT out, const u32* HWY_RESTRICT in)
    requires scalar::kFloat<To> && (HWY_TARGET == HWY_AVX2)
  {
    const hn::ScalableTag<To> d;
    const hn::Rebind<i32, decltype(d)> narrow;
    const hn::ScalableTag<i32> whole;
    const auto* const samples = reinterpret_cast<const i32*>(in);
    auto bits = hn::Zero(whole);
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(whole)) bits = hn::Or(bits, hn::LoadU(whole, samples + i));
    if (!hn::AllFalse(whole, hn::Lt(bits, hn::Zero(whole)))) return false;
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(d))
      hn::StoreU(float_of(d, hn::LoadU(narrow, samples + i)), d, out + i);
    return true;
  }

  /// AVX2 cannot convert to i64. But adding 1.5 * 2^52 to a small f64 rounds it, and leaves it in the lowest bits.
  static HWY_INLINE bool quickly(i64* HWY_RESTRICT out, const f64* HWY_RESTRICT in) {
    constexpr f64 kShift = 0x1.8p52;
    u64 changed_bits = 0;
    for (i64 i = 0; i < kBlock; ++i) changed_bits |= bits_as<u64>(in[i] + kShift) ^ bits_as<u64>(kShift);
    if (changed_bits >> (std::numeric_limits<f64>::digits - 1) != 0) return false;
    for (i64 i = 0; i < kBlock; ++i) out[i] = bits_as<i64>(in[i] + kShift) - bits_as<i64>(kShift);
    return true;
  }
};

/// Most blocks miss no sample, which their sum shows sooner than a test of each.
template <class Function, bool kOfFinite>
struct FiniteTest : Function {
  template <class T>
  static HWY_INLINE bool quickly(u8* HWY_RESTRICT out, const T* HWY_RESTRICT in) {
    const hn::CappedTag<T, kBlock> d;
    auto sum = hn::LoadU(d, in);
    for (std::size_t i = hn::Lanes(d); i < kBlock; i += hn::Lanes(d)) sum = hn::Add(sum, hn::LoadU(d, in + i));
    if (!hn::AllFalse(d, hn::IsNaN(hn::Sub(sum, sum)))) return false;
    std::memset(out, kOfFinite ? 1 : 0, kBlock);
    return true;
  }
};

/// Compilers vectorise a choice of wide samples badly, or not at all.
struct WideChoice : ChooseFunction {
  template <class Bits>
  static HWY_INLINE bool quickly(Bits* HWY_RESTRICT out, const u8* test, const Bits* a, const Bits* b)
    requires(sizeof(Bits) >= sizeof(u32))
  {
    using D = hn::CappedTag<Bits, kBlock>;
    const D d;
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
      const auto tests = hn::PromoteTo(hn::Rebind<u32, D>{}, hn::LoadU(hn::Rebind<u8, D>{}, test + i));
      hn::Mask<D> fails;
      if constexpr (sizeof(Bits) == sizeof(u32))
        fails = hn::Eq(tests, hn::Zero(d));
      else
        fails = hn::Eq(hn::PromoteTo(d, tests), hn::Zero(d));
      hn::StoreU(hn::IfThenElse(fails, hn::LoadU(d, b + i), hn::LoadU(d, a + i)), d, out + i);
    }
    return true;
  }
};

template <class Out>
struct QuotientAs {
  template <class T>
  static HWY_INLINE Out of(T a, T b) {
    return static_cast<Out>(a / b);
  }
};

/// For a small odd divisor, such as a box's size, the product by its inverse is corrected by the exact remainder. Such
/// a quotient stays further from any tie than the correction errs, so the result is rounded as a division's is.
template <class T, class Out = T>
void divide_by_uniform(std::byte* out, const Operand& a, const Operand& b, const Operand& c, i64 count) {
  constexpr bool kFuses = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
  constexpr T kLargest = 0x1p20;
  const T divisor = *reinterpret_cast<const T*>(b.data);
  if (!kFuses || !(divisor >= 1 && divisor < kLargest) || static_cast<T>(static_cast<i32>(divisor) | 1) != divisor)
    return Loop<QuotientAs<Out>, T, T>::run(out, a, b, c, count);
  const hn::CappedTag<T, kBlock> d;
  const auto divisors = hn::Set(d, divisor);
  const auto inverse = hn::Set(d, 1 / divisor);
  Operand in = a;
  for (i64 first = 0; first < count; first += kBlock, in.data += in.stride) {
    for (std::size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
      const auto dividend = hn::LoadU(d, reinterpret_cast<const T*>(in.data) + i);
      const auto rough = hn::Mul(dividend, inverse);
      const auto exact = hn::NegMulAdd(hn::MulSub(rough, divisors, dividend), inverse, rough);
      // An infinite dividend has no remainder.
      const auto quotient = hn::IfThenElse(hn::IsNaN(exact), rough, exact);
      [[maybe_unused]] const hn::Rebind<Out, decltype(d)> narrow;
      if constexpr (std::is_same_v<T, Out>)
        hn::StoreU(quotient, d, reinterpret_cast<Out*>(out) + first + i);
      else
        hn::StoreU(hn::DemoteTo(narrow, quotient), narrow, reinterpret_cast<Out*>(out) + first + i);
    }
  }
}

template <class To>
struct UnrankTo {
  static HWY_INLINE To of(u64 rank) { return scalar::unrank<To>(rank); }
};

template <class Inner, class Outer>
struct Pair {
  template <class T>
  static HWY_INLINE T of(T a, T b, T c) {
    return Outer::of(Inner::of(a, b), c);
  }
};

template <class Function>
struct Swapped {
  template <class T>
  static HWY_INLINE T of(T a, T b) {
    return Function::of(b, a);
  }
};

template <class Operator>
struct OfBits {
  static HWY_INLINE u8 of(u8 a, u8 b) { return Operator{}(a, b); }
};

struct NotFirst {
  static HWY_INLINE u8 of(u8 a, u8 /*b*/) { return a ^ 1U; }
};

template <class Inner, class T>
PointwiseKernel pair_from(Op outer, bool inner_last) {
  if (outer == Op::Add) return Loop<Pair<Inner, AddFunction>, T, T, T>::run;
  if (outer == Op::Multiply) return Loop<Pair<Inner, MultiplyFunction>, T, T, T>::run;
  if (outer != Op::Subtract) return nullptr;
  return inner_last ? Loop<Pair<Inner, Swapped<SubtractFunction>>, T, T, T>::run
                    : Loop<Pair<Inner, SubtractFunction>, T, T, T>::run;
}

template <class T>
PointwiseKernel pair_over(Op inner, Op outer, bool inner_last) {
  if (inner == Op::Add) return pair_from<AddFunction, T>(outer, inner_last);
  if (inner == Op::Subtract) return pair_from<SubtractFunction, T>(outer, inner_last);
  return inner == Op::Multiply ? pair_from<MultiplyFunction, T>(outer, inner_last) : nullptr;
}

/// On the bytes of bools, which compilers would first test.
template <class Inner>
PointwiseKernel logic_pair_from(Op outer) {
  if (outer == Op::And) return Loop<Pair<Inner, OfBits<std::bit_and<u8>>>, u8, u8, u8>::run;
  return outer == Op::Or ? Loop<Pair<Inner, OfBits<std::bit_or<u8>>>, u8, u8, u8>::run : nullptr;
}

PointwiseKernel logic_pair(Op inner, Op outer) {
  if (inner == Op::And) return logic_pair_from<OfBits<std::bit_and<u8>>>(outer);
  if (inner == Op::Or) return logic_pair_from<OfBits<std::bit_or<u8>>>(outer);
  return inner == Op::Not ? logic_pair_from<NotFirst>(outer) : nullptr;
}

template <class Function, int kOperands, class T>
PointwiseKernel loop_over() {
  if constexpr (kOperands == 1) {
    return Loop<Function, T>::run;
  } else {
    return Loop<Function, T, T>::run;
  }
}

template <class Function, int kOperands, Signature kSignature>
PointwiseKernel find_typed(DType type, DType result) {
  using enum Signature;
  if constexpr (kSignature == Convert) {
    return with_type(type, [result]<class From>(From) {
      return with_type(result, []<class To>(To) -> PointwiseKernel { return Loop<ConvertTo<To>, From>::run; });
    });
  } else if constexpr (kSignature == Unrank) {
    if (type == DType::U32) return Loop<UnrankTo<f32>, u32>::run;
    if (result == DType::F32) return Loop<UnrankTo<f32>, u64>::run;
    if (result == DType::F64) return Loop<UnrankTo<f64>, u64>::run;
    return result == DType::I64 ? Loop<UnrankTo<i64>, u64>::run : Loop<UnrankTo<u64>, u64>::run;
  } else if constexpr (kSignature == Choose) {
    return with_type(type, []<class T>(T) -> PointwiseKernel {
      using Bits = hwy::UnsignedFromSize<sizeof(T)>;
      return Loop<WideChoice, bool, Bits, Bits>::run;
    });
  } else if constexpr (kSignature == Test) {
    using Quick = FiniteTest<Function, std::is_same_v<Function, IsFiniteFunction>>;
    return type == DType::F32 ? Loop<Quick, f32>::run : type == DType::F64 ? Loop<Quick, f64>::run : nullptr;
  } else if constexpr (kSignature == Logic) {
    return loop_over<Function, kOperands, bool>();
  } else {
    if (type == DType::F32) return loop_over<Function, kOperands, f32>();
    if (type == DType::F64) return loop_over<Function, kOperands, f64>();
    if constexpr (kSignature == Ring || kSignature == Compare || kSignature == Rank) {
      if (type == DType::I64) return loop_over<Function, kOperands, i64>();
    }
    if constexpr (kSignature == Ring) {
      if (type == DType::U32) return loop_over<Function, kOperands, u32>();
    }
    if constexpr (kSignature == Compare) {
      if (type == DType::U8) return loop_over<Function, kOperands, u8>();
      if (type == DType::U16) return loop_over<Function, kOperands, u16>();
      if (type == DType::I16) return loop_over<Function, kOperands, i16>();
    }
    if constexpr (kSignature == Compare || kSignature == Rank) {
      if (type == DType::U64) return loop_over<Function, kOperands, u64>();
    }
    return nullptr;
  }
}

}  // namespace

PointwiseKernel find_pointwise(Op op, DType operand, DType result) {
#define SUMAC_FIND(name, function, operands, signature) \
  case Op::name: return find_typed<name##Function, operands, Signature::signature>(operand, result);
  switch (op) { SUMAC_FOR_EACH_OP(SUMAC_FIND) }
#undef SUMAC_FIND
  return nullptr;
}

PointwiseKernel find_uniform_division(DType type, DType result) {
  if (type == DType::F32) return result == type ? divide_by_uniform<f32> : nullptr;
  return result == type ? divide_by_uniform<f64> : result == DType::F32 ? divide_by_uniform<f64, f32> : nullptr;
}

PointwiseKernel find_pair(Op inner, Op outer, bool inner_last, DType type) {
  if (type == DType::Bool) return logic_pair(inner, outer);
  if (type == DType::F32) return pair_over<f32>(inner, outer, inner_last);
  return type == DType::F64 ? pair_over<f64>(inner, outer, inner_last) : nullptr;
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_pointwise);
HWY_EXPORT(find_uniform_division);
HWY_EXPORT(find_pair);

PointwiseKernel pointwise_kernel(Op op, DType operand, DType result) {
  const PointwiseKernel kernel = HWY_DYNAMIC_DISPATCH(find_pointwise)(op, operand, result);
  if (kernel == nullptr) throw std::logic_error("an operation has operands of a type that it does not take");
  return kernel;
}

PointwiseKernel uniform_division_kernel(DType type, DType result) {
  return HWY_DYNAMIC_DISPATCH(find_uniform_division)(type, result);
}

PointwiseKernel paired_kernel(Op inner, Op outer, bool inner_last, DType type) {
  return HWY_DYNAMIC_DISPATCH(find_pair)(inner, outer, inner_last, type);
}

}  // namespace sumac::cpu
#endif
