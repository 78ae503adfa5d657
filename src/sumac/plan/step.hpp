// The kinds of step: all that a back end has to do. Types, borders and missing data are already settled in the
// programs. Each kind gives its flow(), its cost() in nanoseconds a pixel on one CPU core, and describe() for people.
#pragma once

#include <variant>

#include "sumac/plan/steps/distance.hpp"
#include "sumac/plan/steps/filters.hpp"
#include "sumac/plan/steps/flood.hpp"
#include "sumac/plan/steps/folds.hpp"
#include "sumac/plan/steps/histogram.hpp"
#include "sumac/plan/steps/keys.hpp"
#include "sumac/plan/steps/labels.hpp"
#include "sumac/plan/steps/lists.hpp"
#include "sumac/plan/steps/map.hpp"

namespace sumac {

using Step = std::variant<MapStep, TableStep, WindowStep, ScanStep, ReduceStep, SelectStep, PickStep, MergeStep,
                          MarkStep, KeepStep, LabelStep, RenumberStep, HistogramStep, RowsStep, MeasureStep, OrderStep,
                          GaussStep, RankStep, DistanceStep, FloodStep>;

}  // namespace sumac
