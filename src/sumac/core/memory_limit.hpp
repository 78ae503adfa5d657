#pragma once

#include <string>

#include "sumac/core/samples.hpp"

namespace sumac {

/// The bytes that this process may use: the least of the machine's memory, its cgroups' limits and its own.
u64 memory_limit();

/// What the process has in memory now.
u64 resident_bytes();

/// "512 bytes", "3.2 GB": an amount of memory for a message. It is a float, since a header may claim any size.
std::string bytes_text(f64 bytes);

}  // namespace sumac
