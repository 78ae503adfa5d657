// What the readers of NPY and NPZ share.
#pragma once

#include "sumac/io/axes.hpp"

namespace sumac::io {

/// From the first bytes of an NPY.
std::size_t npy_header_bytes(std::string_view file);
/// Empty unless it is an array of numbers.
std::vector<i64> npy_lengths(std::string_view file);
Array npy_array(std::string_view file, const ReadOptions& options);

}  // namespace sumac::io
