// Feeds an operation's digest as the engine would.
#pragma once

#include <random>

#include "sumac/ops/shared_options.hpp"
#include "support/catch.hpp"

namespace sumac::test {

/// Each option with the text of its value.
using Typed = std::vector<std::pair<std::string, std::string>>;

ops::OptionValues values_of(std::string_view operation, const Typed& options);

/// Warnings are added to `warnings`.
std::unique_ptr<ops::Digest> start_digest(std::string_view operation, const Typed& options, const ImageInfo& info,
                                          std::string* warnings = nullptr, u64 max_memory = u64{1} << 40U);

/// Its channels are named as an array's, and `sample` gets x, y, z and the channel. The type is f64 or i64.
Image image_of(const Shape& shape, std::size_t channels, DType type, const std::function<f64(Triple, i64)>& sample);

ops::Result fed_whole(ops::Digest& digest, const Image& image);
/// In bands of random lengths, with some layers that it did not want. Each band is wiped once it has been given.
ops::Result fed_in_bands(ops::Digest& digest, const Image& image, std::mt19937& random);

i64 layers_wanted(const ops::Digest& digest);
/// The samples of an image or a list.
std::string bytes_of(const ops::Result& result);

}  // namespace sumac::test
