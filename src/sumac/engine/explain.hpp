#pragma once

#include <string>

#include "sumac/engine/schedule.hpp"

namespace sumac {

/// The steps and their programs, and the passes that they run in, for people.
std::string explain(const Plan& plan, const Schedule& schedule);

}  // namespace sumac
