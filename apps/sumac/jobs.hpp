// From a command line to a batch's job.
#pragma once

#include "command.hpp"

namespace sumac::cli {

ops::Stage stage_of(const Command& command, Arguments& arguments);

/// Runs the stages with the inputs, outputs and other settings in `arguments`. False if an item of a batch failed.
bool run_stages(std::vector<ops::Stage> stages, Arguments& arguments);

}  // namespace sumac::cli
