// The options that several operations share, and the stage that an operation's options make.
#pragma once

#include "sumac/ops/option_values.hpp"

namespace sumac::ops {

const OptionGroup& expression_options();
const OptionGroup& result_options();

inline constexpr Option kPadOption = {"--pad", Takes::Nothing, "", "Add a leading row and column (and slice) of zeros"};
inline constexpr Option kEmitOption = {.name = "--emit",
                                       .takes = Takes::Expression,
                                       .value = "NAME=EXPR",
                                       .help = "A column with this expression's value (repeatable)",
                                       .label = Option::Label::Always,
                                       .repeatable = true};

/// Throws UsageError for all that can be found wrong without the inputs.
Stage make_stage(const OptionValues& values);

/// The value of an option that takes an expression.
class Formula {
 public:
  /// Parses it, and notes that the stage reads what it names.
  Formula(Stage& stage, std::string_view option, const OptionValue& value);

  Channels evaluate(const StageContext& context) const;

 private:
  std::optional<InputName> input_;
  /// Its number among the stage's expressions.
  std::size_t expression_;
};

/// The uses of an option that takes NAME=EXPR.
class Emits {
 public:
  Emits(Stage& stage, const OptionValues& values, std::string_view option = kEmitOption.name);

  bool empty() const { return columns_.empty(); }
  std::vector<Emit> evaluate(const StageContext& context) const;

 private:
  std::vector<std::pair<std::string, Formula>> columns_;
};

/// "WxH" or "WxHxD". Throws UsageError, which names `option`.
Shape parse_size(const std::string& text, std::string_view option);

}  // namespace sumac::ops
