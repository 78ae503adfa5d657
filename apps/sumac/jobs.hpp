// From a command line to a batch's job.
#pragma once

#include "command.hpp"
#include "sumac/engine/devices.hpp"

namespace sumac::cli {

ops::Stage stage_of(const Command& command, Arguments& arguments);
/// Of `run`. What they say of the whole job is added to its arguments. There are none if one asked for its help.
std::vector<ops::Stage> stages_of_pipeline(Arguments& job);

/// auto, cpu, cuda or cuda:N. An error names `origin`.
DeviceRequest device_named(const std::string& name, std::string_view origin);

/// Runs the stages with the inputs, outputs and other settings in `arguments`. False if an item of a batch failed.
bool run_stages(std::vector<ops::Stage> stages, Arguments& arguments);

}  // namespace sumac::cli
