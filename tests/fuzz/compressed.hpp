// Files with checksums, made from a fuzzer's bytes so that its changes reach the code behind those.
#pragma once

#include <string>
#include <string_view>

namespace sumac::test {

/// Bytes with PNG's signature are a file, whose chunks get the right checksums. Any others are a width, a kind of
/// pixel, and then filtered rows.
std::string png_from(std::string_view bytes);

/// Bytes with OpenEXR's signature are a file. Any others are a width, a kind of image, and then its samples.
std::string exr_from(std::string_view bytes);

}  // namespace sumac::test
