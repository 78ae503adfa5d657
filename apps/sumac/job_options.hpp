// The options that belong to the whole job, and not to one stage of it.
#pragma once

#include "command.hpp"

namespace sumac::cli {

extern const OptionGroup kInputOptions;
extern const OptionGroup kOutputOptions;
extern const OptionGroup kBatchOptions;
extern const OptionGroup kDeviceOptions;

inline constexpr Option kOutputOption = {
    .name = "--output",
    .takes = Takes::OutputFile,
    .value = "PATH",
    .help = "A file, a folder/, or a name with {stem}, {frame} or {slice} (default: stdout)",
    .alias = "-o"};

/// `stage_groups`, then the groups of the whole job.
std::vector<const OptionGroup*> with_job_options(std::vector<const OptionGroup*> stage_groups);

}  // namespace sumac::cli
