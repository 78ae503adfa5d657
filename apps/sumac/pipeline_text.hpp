#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sumac::cli {

/// The words of each stage, as a shell would split them: quotes, backslashes, | and # comments, but no expansion.
/// A line break is a space. Throws UsageError for an open quote or an empty stage.
std::vector<std::vector<std::string>> split_pipeline(std::string_view text);

}  // namespace sumac::cli
