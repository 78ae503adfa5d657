#pragma once

#include "sumac/backend/backend.hpp"

namespace sumac {

/// Lists are short beside their bands, so the host merges them for every back end. A lone band's list stays where it
/// is. The task throws MemoryLimitError if the distinct keys outgrow Frame::spare_bytes.
Task merge_on_host(const MergeStep& step, Backend& backend);

}  // namespace sumac
