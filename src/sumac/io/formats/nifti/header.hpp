// The headers of NIfTI-1 and NIfTI-2, which have the same fields in other places and types.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/core/meaning.hpp"

namespace sumac::io::nifti {

struct Field {
  const char* name;
  /// In each version.
  std::array<std::size_t, 2> offset;
  std::array<DType, 2> type;
  std::size_t count = 1;
};

inline constexpr std::array kByte = {DType::U8, DType::U8};
inline constexpr std::array kSmallCode = {DType::U8, DType::I32};
inline constexpr std::array kCode = {DType::I16, DType::I32};
inline constexpr std::array kLength = {DType::I16, DType::I64};
inline constexpr std::array kReal = {DType::F32, DType::F64};

inline constexpr Field kDim = {"dim", {40, 16}, kLength, 8};
inline constexpr Field kDatatype = {"datatype", {70, 12}, {DType::I16, DType::I16}};
inline constexpr Field kBitpix = {"bitpix", {72, 14}, {DType::I16, DType::I16}};
inline constexpr Field kPixdim = {"pixdim", {76, 104}, kReal, 8};
inline constexpr Field kVoxOffset = {"vox_offset", {108, 168}, {DType::F32, DType::I64}};
/// The slope, then the intercept.
inline constexpr Field kScale = {"scl", {112, 176}, kReal, 2};
inline constexpr Field kUnits = {"xyzt_units", {123, 500}, kSmallCode};
inline constexpr Field kQformCode = {"qform_code", {252, 344}, kCode};
inline constexpr Field kSformCode = {"sform_code", {254, 348}, kCode};
/// b, c and d, then the offset.
inline constexpr Field kQuaternion = {"quatern", {256, 352}, kReal, 6};
inline constexpr Field kSform = {"srow", {280, 400}, kReal, 12};

/// Attributes are named after their fields, and hold their numbers as text.
inline constexpr const char* kFormat = "NIfTI";
/// Its code in four bytes, and then its content.
inline constexpr const char* kExtension = "extension";
inline constexpr u32 kCommentCode = 6;

struct CarriedField {
  Field field;
  Change undone_by;
};

inline constexpr std::array<CarriedField, 12> kCarriedFields = {{
    {{"descrip", {148, 240}, kByte, 80}, {}},
    {{"aux_file", {228, 320}, kByte, 24}, {}},
    {{"intent_code", {68, 504}, kCode}, {.samples = true, .channels = true}},
    {{"intent_p", {56, 80}, kReal, 3}, {.samples = true, .channels = true}},
    {{"intent_name", {328, 508}, kByte, 16}, {.samples = true, .channels = true}},
    {{"cal", {124, 192}, kReal, 2}, {.samples = true}},
    {{"dim_info", {39, 524}, kByte}, {}},
    {{"slice_code", {122, 496}, kSmallCode}, {.extent = true}},
    {{"slice_start", {74, 224}, kLength}, {.extent = true}},
    {{"slice_end", {120, 232}, kLength}, {.extent = true}},
    {{"slice_duration", {132, 208}, kReal}, {}},
    {{"toffset", {136, 216}, kReal}, {.extent = true}},
}};

struct SampleCode {
  int code;
  DType dtype;
  /// More than one for colours.
  i64 channels = 1;
};

inline constexpr std::array<SampleCode, 12> kSampleCodes = {{{2, DType::U8},
                                                             {512, DType::U16},
                                                             {768, DType::U32},
                                                             {1280, DType::U64},
                                                             {256, DType::I8},
                                                             {4, DType::I16},
                                                             {8, DType::I32},
                                                             {1024, DType::I64},
                                                             {16, DType::F32},
                                                             {64, DType::F64},
                                                             {128, DType::U8, 3},
                                                             {2304, DType::U8, 4}}};

class Header {
 public:
  static constexpr std::size_t kLongest = 540;

  /// A single file's, little-endian and otherwise empty.
  explicit Header(int version);
  /// Nothing unless the bytes start as NIfTI or Analyze does. Those that they lack are 0.
  static std::optional<Header> parse(std::string_view start);

  const std::string& bytes() const { return bytes_; }
  bool is_big_endian() const { return big_endian_; }
  bool is_single_file() const { return magic().starts_with("n+"); }
  /// NIfTI-1's forerunner has only the size, type, spacing and scale in the same places.
  bool is_analyze() const { return !is_single_file() && !magic().starts_with("ni"); }

  std::vector<f64> get(const Field& field) const;
  f64 number(const Field& field) const { return get(field).front(); }
  /// With f32 as the shortest decimal that gives it.
  std::vector<f64> decimals(const Field& field) const;
  void set(const Field& field, std::span<const f64> values);
  void set(const Field& field, f64 value) { set(field, {&value, 1}); }

 private:
  std::string_view magic() const;

  /// From 0.
  std::size_t version_;
  bool big_endian_ = false;
  std::string bytes_;
};

}  // namespace sumac::io::nifti
