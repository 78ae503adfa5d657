// NRRD, shared between its reader and its writer.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "sumac/core/dtype.hpp"

namespace sumac::io {

/// Its attributes are whole lines of the header, or one axis's entries in fields.
inline constexpr const char* kNrrdFormat = "NRRD";
inline constexpr const char* kNrrdLine = "line";
inline constexpr std::array<std::string_view, 6> kDescribingFields = {"content", "sample units", "old min",
                                                                      "old max", "min",          "max"};
constexpr bool is_key_and_value(std::string_view line) { return line.find(":=") < line.find(": "); }
inline std::string nrrd_axis_attribute(std::string_view field, char axis) { return std::string(field) + '.' + axis; }

constexpr bool is_domain_kind(std::string_view kind) { return kind == "domain" || kind == "space" || kind == "time"; }

/// The spellings of a type, separated by commas; the first is written. NRRD has no bool and no f16.
constexpr std::string_view nrrd_type_names(DType type) {
  constexpr std::array<std::string_view, kAllDTypes.size()> kNames = {
      "",
      "uint8,uchar,unsigned char,uint8_t",
      "uint16,ushort,unsigned short,unsigned short int,uint16_t",
      "uint32,uint,unsigned int,uint32_t",
      "uint64,ulonglong,unsigned long long,unsigned long long int,uint64_t",
      "int8,signed char,int8_t",
      "int16,short,short int,signed short,signed short int,int16_t",
      "int32,int,signed int,int32_t",
      "int64,longlong,long long,long long int,signed long long,signed long long int,int64_t",
      "",
      "float",
      "double"};
  return kNames.at(static_cast<std::size_t>(type));
}

}  // namespace sumac::io
