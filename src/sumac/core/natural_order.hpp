#pragma once

#include <string_view>

namespace sumac {

/// Orders names as people count: "frame2" before "frame10". Names that differ only in leading zeros go by their bytes.
bool natural_less(std::string_view left, std::string_view right);

}  // namespace sumac
