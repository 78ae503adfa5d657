// Each operation is described once, in operations/. The program's parser, help, manual page and completions, and the
// library, all read that description.
#pragma once

#include <span>

#include "sumac/ops/option.hpp"
#include "sumac/ops/stage.hpp"

namespace sumac::ops {

class OptionValues;

struct Operation {
  std::string_view name = {};
  std::string_view summary = {};
  /// What the help calls the expression that comes before its inputs, if one does. That is the value of kScript.
  std::string_view script = {};
  std::string_view operands = "INPUT...";
  std::string_view description = {};
  std::vector<std::string_view> examples = {};
  OptionGroup own_options = {"Options", {}};
  std::vector<const OptionGroup*> shared_options = {};
  /// Its result is text of its own, and has no format.
  bool gives_text = false;
  /// Checks the options against each other, and sets `build`. The stage has the shared options already.
  void (*set_up)(const OptionValues&, Stage&) = nullptr;

  /// Its own, then the shared ones.
  std::vector<const OptionGroup*> option_groups() const;
  const Option* find_option(std::string_view option) const;
};

inline constexpr Option kScript = {"the expression", Takes::Expression, "text"};

std::span<const Operation> all_operations();
const Operation& operation_named(std::string_view name);

}  // namespace sumac::ops
