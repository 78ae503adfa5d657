// From a job's stages to plans. They fuse into one, unless that could round a sum otherwise than the shell pipe does.
#pragma once

#include <functional>
#include <vector>

#include "sumac/batch/delivery.hpp"
#include "sumac/batch/job.hpp"
#include "sumac/plan/plan.hpp"

namespace sumac::batch {

struct Pipeline {
  /// They run in turn. Each takes the planes of the job's inputs, and after those the outputs of the plan before it.
  std::vector<Plan> plans;
  /// Of the last plan's outputs.
  Delivery delivery;
};

/// `headers` has one for each of the job's inputs. `format` is the one that the user chose for the result, if any.
Pipeline plan_pipeline(const Job& job, const std::vector<ImageInfo>& headers, const io::Format* format,
                       const std::function<Delivery(const Built&)>& deliver);

}  // namespace sumac::batch
