// Gives the operands their names, and their input options.
#pragma once

#include "arguments.hpp"
#include "sumac/batch/job.hpp"

namespace sumac::cli {

/// Nothing unless the operand is NAME=PATH. A path that exists never is, nor a pattern that matches only as a whole.
std::optional<Assignment> as_named_input(const std::string& operand);
/// The value of an input option, and the input that it is for.
Assignment addressed(const std::string& option_value);

/// Both throw UsageError.
void require_known_names(const std::vector<batch::Input>& inputs, const std::vector<ops::Stage>& stages);
void require_all_used(const std::vector<batch::Input>& inputs, const std::vector<ops::Stage>& stages);

/// The input options, for a command with one input.
io::ReadOptions read_options_of(const Arguments& arguments);

/// Throws UsageError if a name that the stages read has no input, or an input goes unused.
std::vector<batch::Input> bind_inputs(const Arguments& arguments, const std::vector<ops::Stage>& stages);

}  // namespace sumac::cli
