#pragma once

#include <memory>
#include <string>

#include "sumac/backend/backend.hpp"

namespace sumac::cpu {

/// Works on as many threads as oneTBB allows.
std::unique_ptr<Backend> make_backend();

/// The instruction set that the kernels use on this processor, such as "AVX2".
std::string vector_level();

}  // namespace sumac::cpu
