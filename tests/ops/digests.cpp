#include "ops/digests.hpp"

#include <algorithm>
#include <cstring>

namespace sumac::test {

ops::OptionValues values_of(std::string_view operation, const Typed& options) {
  ops::OptionValues values(ops::operation_named(operation));
  for (const auto& [name, text] : options) {
    const ops::Option* option = name == ops::kScript.name ? &ops::kScript : values.operation().find_option(name);
    REQUIRE(option != nullptr);
    values.set(ops::parse_setting(*option, text));
  }
  return values;
}

std::unique_ptr<ops::Digest> start_digest(std::string_view operation, const Typed& options, const ImageInfo& info,
                                          std::string* warnings, u64 max_memory) {
  const ops::Stage stage = ops::make_stage(values_of(operation, options));
  Graph graph;
  ops::StageContext context{graph, stage.scope, nullptr, max_memory};
  context.scope.inputs["a"] = graph.input(info);
  return std::get<ops::Digested>(ops::build_stage(stage, context)).start("item", [=](const std::string& warning) {
    if (warnings != nullptr) *warnings += warning;
  });
}

Image image_of(const Shape& shape, std::size_t channels, DType type, const std::function<f64(Triple, i64)>& sample) {
  Image image = Image::allocate({"", shape, type, numbered_channel_names(channels), {}, {}});
  for (i64 channel = 0; channel < std::ssize(image.planes); ++channel) {
    for (i64 i = 0; i < shape.pixels(); ++i) {
      const i64 row = i / shape.width;
      const f64 value = sample({i % shape.width, row % shape.height, row / shape.height}, channel);
      if (type == DType::I64)
        image.planes[channel].as<i64>()[i] = static_cast<i64>(value);
      else
        image.planes[channel].as<f64>()[i] = value;
    }
  }
  return image;
}

ops::Result fed_whole(ops::Digest& digest, const Image& image) {
  digest.add({0, image.info.shape.layers()}, image.planes);
  return digest.finish();
}

ops::Result fed_in_bands(ops::Digest& digest, const Image& image, std::mt19937& random) {
  const Shape& shape = image.info.shape;
  const std::size_t layer_bytes = shape.layer_pixels() * size_of(image.info.dtype);
  const auto up_to = [&](i64 most) { return std::uniform_int_distribution<i64>(0, most)(random); };
  const i64 longest = up_to(8);
  i64 next = 0;
  i64 last_end = -1;
  for (const Band wanted : digest.wanted()) {
    REQUIRE((wanted.first > last_end && wanted.count > 0 && wanted.end() <= shape.layers()));
    last_end = wanted.end();
    for (next = std::max(next, wanted.first - up_to(1)); next < wanted.end();) {
      const Band band{next, std::min(1 + up_to(longest), shape.layers() - next)};
      std::vector<Buffer> planes;
      for (const Buffer& whole : image.planes) {
        const Buffer& plane = planes.emplace_back(Buffer::allocate(band.count * layer_bytes));
        std::memcpy(plane.data(), whole.data() + band.first * layer_bytes, plane.size());
      }
      digest.add(band, planes);
      for (const Buffer& plane : planes) std::memset(plane.data(), 0x55, plane.size());
      next = band.end();
    }
  }
  return digest.finish();
}

i64 layers_wanted(const ops::Digest& digest) {
  i64 count = 0;
  for (const Band band : digest.wanted()) count += band.count;
  return count;
}

std::string bytes_of(const ops::Result& result) {
  std::string bytes;
  if (const auto* image = std::get_if<Image>(&result)) {
    for (const Buffer& plane : image->planes) bytes.append(plane.as<char>(), plane.size());
  } else {
    for (const Column& column : std::get<List>(result).columns)
      bytes.append(column.values.as<char>(), column.values.size());
  }
  return bytes;
}

}  // namespace sumac::test
