// Each kind of step, in the file of its name.
#pragma once

#include "sumac/backend/backend.hpp"
#include "sumac/backend/key_rows.hpp"
#include "sumac/backend/merge.hpp"

namespace sumac::cpu {

Task task_for(const MapStep& step);
Task task_for(const TableStep& step);
Task task_for(const WindowStep& step);
Task task_for(const ScanStep& step);
Task task_for(const ReduceStep& step);
Task task_for(const SelectStep& step);
Task task_for(const PickStep& step);
Task task_for(const MarkStep& step);
Task task_for(const KeepStep& step);
Task task_for(const RenumberStep& step);
Task task_for(const HistogramStep& step);
Task task_for(const GaussStep& step);
Task task_for(const RankStep& step);
Task task_for(const DistanceStep& step);
Task task_for(const FloodStep& step);
Task task_for(const LabelStep& step, Backend& backend);
Task task_for(const MeasureStep& step, Backend& backend);
Task task_for(const OrderStep& step, Backend& backend);
inline Task task_for(const MergeStep& step, Backend& backend) { return merge_on_host(step, backend); }
inline Task task_for(const RowsStep& step, Backend& backend) { return start_rows(step, backend); }

}  // namespace sumac::cpu
