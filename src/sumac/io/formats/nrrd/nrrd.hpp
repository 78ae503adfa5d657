// NRRD, shared between its reader and its writer.
#pragma once

#include <array>
#include <string_view>

#include "sumac/core/dtype.hpp"

namespace sumac::io {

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
