// Messages name options as the program spells them. This makes them fit for the library, which has no flags.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sumac::ops {

/// --depth-scale becomes depth_scale, and --dtype becomes type. An option that the library lacks is said to be the
/// program's. Quoted text, an expression's line, the file's name that begins a message and `file_names` stay as they
/// are. Any other name is safe unless a flag is a whole word of it, as in "scan --pad 2.png".
std::string respell(std::string_view message, std::span<const std::string> file_names = {});

}  // namespace sumac::ops
