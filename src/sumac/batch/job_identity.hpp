#pragma once

#include "sumac/batch/items.hpp"

namespace sumac::batch {

/// The same for two runs only if they compute the same from the same files. Empty if an input is a pipe.
std::string identity_of(const Job& job, const Items& items);

}  // namespace sumac::batch
