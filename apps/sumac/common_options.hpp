// The options that several commands share.
#pragma once

#include "command.hpp"

namespace sumac::cli {

// These belong to one stage of a pipeline.
extern const OptionGroup kExpressionOptions;
extern const OptionGroup kResultOptions;
// These belong to the whole job.
extern const OptionGroup kInputOptions;
extern const OptionGroup kOutputOptions;
extern const OptionGroup kBatchOptions;
extern const OptionGroup kDeviceOptions;

inline constexpr Option kOutputOption = {"--output", "PATH",
                                         "A file, a folder/, or a name with {stem} (default: stdout)", false, "-o"};
inline constexpr Option kEmitOption = {"--emit", "NAME=EXPR", "A column with this expression's value (repeatable)",
                                       kRepeatable};

/// `stage_groups`, then the groups of the whole job.
std::vector<const OptionGroup*> with_job_options(std::vector<const OptionGroup*> stage_groups);

/// A stage with all that kExpressionOptions and kResultOptions say.
ops::Stage new_stage(const Arguments& arguments);
/// Parses an expression, or @FILE, and notes that the stage reads what it names.
Expression add_expression(ops::Stage& stage, Arguments& arguments, const std::string& text);

/// The --emit options.
class Emits {
 public:
  Emits(ops::Stage& stage, Arguments& arguments);

  bool empty() const { return expressions_.empty(); }
  std::vector<Emit> evaluate(const ops::StageContext& context) const;

 private:
  std::vector<std::pair<std::string, Expression>> expressions_;
};

}  // namespace sumac::cli
