// Each kind of step as source and launches.
#pragma once

#include "sumac/backend/gpu/device.hpp"
#include "sumac/backend/merge.hpp"

namespace sumac::gpu {

Task prepare_step(Device& device, const MapStep& step);
Task prepare_step(Device& device, const TableStep& step);
Task prepare_step(Device& device, const WindowStep& step);
Task prepare_step(Device& device, const ScanStep& step);
Task prepare_step(Device& device, const ReduceStep& step);
Task prepare_step(Device& device, const SelectStep& step);
Task prepare_step(Device& device, const PickStep& step);
Task prepare_step(Device& device, const MarkStep& step);
inline Task prepare_step(Device& device, const MergeStep& step) { return merge_on_host(step, device); }

}  // namespace sumac::gpu
