// Each kind of step, in the file of its name.
#pragma once

#include "sumac/backend/backend.hpp"

namespace sumac::cpu {

Task task_for(const MapStep& step);
Task task_for(const TableStep& step);
Task task_for(const WindowStep& step);
Task task_for(const ScanStep& step);
Task task_for(const ReduceStep& step);
Task task_for(const SelectStep& step);
Task task_for(const PickStep& step);
Task task_for(const MarkStep& step);

}  // namespace sumac::cpu
