// Files of several arrays.
#pragma once

#include "sumac/io/decoder.hpp"

namespace sumac::io {

struct NamedArray {
  std::string name;
  std::vector<i64> lengths;

  /// With its shape.
  std::string label() const;
};

/// The one that is meant without --part. Throws Error, which lists them as `plural`, unless there is just one.
const NamedArray& sole_array(std::span<const NamedArray> arrays, std::string_view plural, const ReadOptions& options);
[[noreturn]] void fail_to_find_part(std::span<const NamedArray> arrays, const ReadOptions& options);
/// Records them, if there are several.
void list_parts(Contents& contents, std::span<const NamedArray> arrays, const std::string& chosen);

}  // namespace sumac::io
