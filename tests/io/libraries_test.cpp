// sumac's own PNG rows and EXR chunks, against libpng and OpenEXR.
#include "io/libraries.hpp"

#include <algorithm>

#include "io/helpers.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

/// Around the 16 rows that are taken at once, and the 16 bytes of a vector.
const std::vector<Shape> kShapes = {{1, 1}, {1, 40}, {2, 17}, {15, 16}, {16, 15}, {17, 33}, {300, 1}, {131, 50}};
/// It has several bands, which threads share.
constexpr Shape kBanded = {1500, 400};

/// Few values, far apart and close together, so that predictions tie and wrap, and deflate gains something.
Image coarse_image(const Shape& shape, std::size_t channels, DType type) {
  Image image = random_image(shape, channels, type);
  for (const Buffer& plane : image.planes)
    std::for_each_n(plane.as<u8>(), plane.size(), [](u8& byte) { byte &= 0x83U; });
  return image;
}

void check_written(const Image& image, const char* format, std::optional<Image> (*read)(std::string_view)) {
  for (const auto compression : {io::Compression::None, io::Compression::Fast, io::Compression::Small}) {
    const std::optional<Image> theirs = read(encoded(image, format, compression));
    CHECK((theirs && same_channels(*theirs, image)));
  }
}

TEST_CASE("PNG rows agree with libpng for every filter and size of pixel") {
  const DType type = GENERATE(DType::U8, DType::U16);
  const std::size_t channels = GENERATE(1, 2, 3, 4);
  const Shape shape = GENERATE(from_range(kShapes));
  CAPTURE(name_of(type), channels, to_string(shape));
  for (const Image& image : {random_image(shape, channels, type), coarse_image(shape, channels, type)}) {
    for (const char* filters : {"0", "1", "2", "3", "4", "022", "43210", "4132434"}) {
      CAPTURE(filters);
      CHECK(same_samples(decoded(write_with_libpng(image, filters)), image));
    }
    check_written(image, "png", read_with_libpng);
  }
}

TEST_CASE("PNG bands agree with libpng") {
  const Image image = coarse_image(kBanded, 1, DType::U16);
  for (const char* filters : {"1", "4", "43210"})
    CHECK(same_samples(decoded(write_with_libpng(image, filters)), image));
  check_written(image, "png", read_with_libpng);
}

TEST_CASE("EXR chunks agree with OpenEXR, whether they deflate or not") {
  const DType type = GENERATE(DType::F16, DType::F32, DType::U32);
  const std::size_t channels = GENERATE(1, 3);
  const Shape shape = GENERATE(from_range(kShapes));
  CAPTURE(name_of(type), channels, to_string(shape));
  for (const Image& image : {random_image(shape, channels, type), coarse_image(shape, channels, type)}) {
    CHECK(same_channels(decoded(write_with_openexr(image, true, -21)), image));
    check_written(image, "exr", read_with_openexr);
  }
}

TEST_CASE("a flipped byte in a deflated EXR chunk is an error") {
  const Image image = coarse_image({40, 16}, 1, DType::F16);
  const std::string file = write_with_openexr(image);
  constexpr std::size_t kWithinChunk = 200;
  for (std::size_t at = file.size() - kWithinChunk; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(~damaged[at]);
    CHECK_THROWS_AS(decoded(damaged), Error);
  }
}

}  // namespace
}  // namespace sumac::test
