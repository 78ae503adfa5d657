#pragma once

#include <functional>

namespace sumac {

/// Takes rounds through three stages, each in order, with at most `in_flight` under way. A stage gets the round's
/// place, from 0 to `in_flight` - 1, and `start` says whether there is a round. The first failure ends it, and is
/// thrown.
void overlap(int in_flight, const std::function<bool(int place)>& start, const std::function<void(int place)>& middle,
             const std::function<void(int place)>& end);

}  // namespace sumac
