// Formats that sumac does not read, but knows by name.
#pragma once

#include "sumac/io/source.hpp"

namespace sumac::io {

/// Throws Error, which names the format and a program that converts it, if the source is of one.
void refuse_foreign(const Source& source);

}  // namespace sumac::io
