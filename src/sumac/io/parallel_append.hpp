// Several threads write one file. Its lock lets only one of them call write() at a time, so the others fill a mapping.
#pragma once

#include <cstddef>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// As write_all_at(), where `offset` is the end of a regular file that is open for reading too.
bool append_in_parallel(int descriptor, u64 offset, const void* bytes, std::size_t size);

}  // namespace sumac::io
