#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac {

/// A sample's type. Bool is stored as one byte that holds 0 or 1.
enum class DType : u8 { Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64 };

inline constexpr std::array kAllDTypes = {DType::Bool, DType::U8,  DType::U16, DType::U32, DType::U64, DType::I8,
                                          DType::I16,  DType::I32, DType::I64, DType::F16, DType::F32, DType::F64};

/// "u8", "f32", "bool": the user's name for the type, which is also its C++ name in samples.hpp.
std::string_view name_of(DType type);
std::optional<DType> parse_dtype(std::string_view name);
std::size_t size_of(DType type);

constexpr bool is_float(DType type) { return type >= DType::F16; }
constexpr bool is_integer(DType type) { return type != DType::Bool && !is_float(type); }
constexpr bool is_signed(DType type) { return type >= DType::I8; }

/// The finite extremes. Those of the 64-bit integers are rounded to the nearest f64.
f64 lowest_of(DType type);
f64 highest_of(DType type);

/// Whether every value of `narrow` is also a value of `wide`.
bool holds(DType wide, DType narrow);

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
decltype(auto) with_type(DType type, Function&& function) {
  switch (type) {
    case DType::Bool: return function(bool{});
    case DType::U8: return function(u8{});
    case DType::U16: return function(u16{});
    case DType::U32: return function(u32{});
    case DType::U64: return function(u64{});
    case DType::I8: return function(i8{});
    case DType::I16: return function(i16{});
    case DType::I32: return function(i32{});
    case DType::I64: return function(i64{});
    case DType::F16: return function(f16{});
    case DType::F32: return function(f32{});
    case DType::F64: return function(f64{});
  }
  throw std::logic_error("unknown sample type");
}

/// Sample `index` of an array of `type`; 64-bit integers round. For summaries and tests, not for inner loops.
f64 sample_as_f64(const void* samples, DType type, i64 index);

}  // namespace sumac
