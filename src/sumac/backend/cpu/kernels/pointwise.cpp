#include "sumac/backend/cpu/kernels/pointwise.hpp"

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
    if constexpr (requires { Function::quickly(out, in...); }) {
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

template <class To>
struct ConvertTo {
  template <class From>
  static HWY_INLINE To of(From sample) {
    return scalar::convert<To>(sample);
  }

  /// From a bool too, for which the compiler would branch.
  static HWY_INLINE bool quickly(To* HWY_RESTRICT out, const u8* HWY_RESTRICT in)
    requires scalar::kFloat<To>
  {
    for (i64 i = 0; i < kBlock; ++i) out[i] = in[i];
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
      return Loop<Function, bool, Bits, Bits>::run;
    });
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

PointwiseKernel find_pair(Op inner, Op outer, bool inner_last, DType type) {
  if (type == DType::F32) return pair_over<f32>(inner, outer, inner_last);
  return type == DType::F64 ? pair_over<f64>(inner, outer, inner_last) : nullptr;
}

}  // namespace sumac::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sumac::cpu {

HWY_EXPORT(find_pointwise);
HWY_EXPORT(find_pair);

PointwiseKernel pointwise_kernel(Op op, DType operand, DType result) {
  const PointwiseKernel kernel = HWY_DYNAMIC_DISPATCH(find_pointwise)(op, operand, result);
  if (kernel == nullptr) throw std::logic_error("an operation has operands of a type that it does not take");
  return kernel;
}

PointwiseKernel paired_kernel(Op inner, Op outer, bool inner_last, DType type) {
  return HWY_DYNAMIC_DISPATCH(find_pair)(inner, outer, inner_last, type);
}

}  // namespace sumac::cpu
#endif
