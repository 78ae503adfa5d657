// Messages name options as the program spells them. This makes them fit for the libraries, which have no flags.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace sumac::ops {

/// What stands for a flag, or for a quotation with its marks.
using Spell = std::function<std::string(std::string_view word)>;

/// --depth-scale becomes depth_scale, and --dtype becomes type. An option that the library lacks is said to be the
/// program's.
std::string spelled_for_cpp(std::string_view word);

/// What is within quotes, an expression's line, the file's name that begins a message and `file_names` stay as they
/// are. Any other name is safe unless a flag is a whole word of it, as in "scan --pad 2.png".
std::string respell(std::string_view message, std::span<const std::string> file_names = {},
                    const Spell& spell = spelled_for_cpp);

}  // namespace sumac::ops
