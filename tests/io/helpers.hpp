// Making, storing and inspecting small images.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/io/reader.hpp"
#include "sumac/io/writer.hpp"
#include "support/environment.hpp"

namespace sumac::test {

using Numbers = std::vector<f64>;
using Names = std::vector<std::string>;

/// Seeded bits, so floats include NaN and subnormals.
Image random_image(const Shape& shape, std::size_t channels, DType dtype);
/// One list of samples for each channel.
Image image_of(const Shape& shape, DType dtype, const std::vector<Numbers>& channels);
Numbers samples_of(const Image& image, std::size_t channel = 0);
/// Rows of one channel as "1 2; 3 nan".
std::string grid_text(const Image& image, std::size_t channel = 0);
/// Same shape, type and bits, except that any NaN equals any other.
bool same_samples(const Image& left, const Image& right);

template <class T>
std::string raw_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// An input named "sample", in a block of exactly its size so that the sanitizers see any read beyond it.
io::Source source_of(std::string_view bytes);
/// What `write` sends into a real pipe.
std::string piped(const std::function<void(io::Output&)>& write);
std::string encoded(const Image& image, std::string_view format, io::Compression compression = io::Compression::Fast);
Image decoded(std::string_view bytes, const io::ReadOptions& options = {});
/// The warnings from opening, a line each.
std::string warnings_of(std::string_view bytes, io::ReadOptions options = {});

}  // namespace sumac::test
