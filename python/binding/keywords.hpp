// The program's options as Python's keywords.
#pragma once

#include <string>
#include <vector>

#include "sumac/ops/option.hpp"

namespace sumac::python {

struct Keyword {
  std::string name;
  const ops::Option* option;
};

/// Of a command's function, or of load, save or info.
std::vector<Keyword> keywords_of(const std::string& function);

/// A message or a piece of help, with that function's keywords in place of flags.
std::string in_python(std::string_view text, const std::string& function);

}  // namespace sumac::python
