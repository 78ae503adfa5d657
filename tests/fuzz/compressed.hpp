// Files with checksums, made from a fuzzer's bytes so that its changes reach the code behind those.
#pragma once

#include <string>
#include <string_view>

namespace sumac::test {

/// Bytes with PNG's signature are a file, whose chunks get the right checksums. Any others are a width, a kind of
/// pixel, and then filtered rows.
std::string png_from(std::string_view bytes);

/// The bytes are a width, a kind of image, and then its samples. They never reach the header, since its parser is the
/// library's and only the writing of chunks is ours.
std::string exr_from(std::string_view bytes);

}  // namespace sumac::test
