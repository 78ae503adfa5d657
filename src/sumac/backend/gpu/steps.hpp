// Each kind of step as source and launches.
#pragma once

#include "sumac/backend/gpu/source.hpp"
#include "sumac/backend/key_rows.hpp"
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
Task prepare_step(Device& device, const KeepStep& step);
Task prepare_step(Device& device, const LabelStep& step);
Task prepare_step(Device& device, const RenumberStep& step);
Task prepare_step(Device& device, const HistogramStep& step);
Task prepare_step(Device& device, const MeasureStep& step);
Task prepare_step(Device& device, const OrderStep& step);
Task prepare_step(Device& device, const GaussStep& step);
Task prepare_step(Device& device, const RankStep& step);
Task prepare_step(Device& device, const DistanceStep& step);
Task prepare_step(Device& device, const FloodStep& step);
inline Task prepare_step(Device& device, const RowsStep& step) { return start_rows(step, device); }
inline Task prepare_step(Device& device, const MergeStep& step) { return merge_on_host(step, device); }

/// Defines the kernel "test" of select.cuh, which makes a plane of bits of each of the program's results.
void add_test_kernel(Source& source, const Program& tests, const Shape& shape);

}  // namespace sumac::gpu
