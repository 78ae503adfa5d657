// Programs make the same expressions for every frame of a video, so recent texts are not parsed again.
#pragma once

#include "sumac/lang/expression.hpp"

namespace sumac::ops {

/// The same as Expression(text). Any thread may call it.
Expression parsed_expression(const std::string& text);

}  // namespace sumac::ops
