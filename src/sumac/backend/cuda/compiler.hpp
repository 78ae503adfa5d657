#pragma once

#include <string>

namespace sumac::cuda {

/// Compiles generated source to machine code for an architecture such as 90. For one that is newer than the compiler it
/// gives PTX, which the driver finishes. It needs no driver and no GPU.
std::string compile_kernels(const std::string& source, int architecture);

/// Text that differs whenever the result of compile_kernels() may. It does not load the compiler.
std::string compilation_key(const std::string& source, int architecture);

}  // namespace sumac::cuda
