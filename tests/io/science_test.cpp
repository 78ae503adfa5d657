// FITS, NIfTI, Zarr, HDF5 and NPZ: what is written reads back, whole and by regions.
#include "io/helpers.hpp"
#include "sumac/io/zarr_output.hpp"
#include "support/catch.hpp"

namespace sumac::test {
namespace {

/// In bands of two layers. A store has small chunks, which overhang.
std::filesystem::path saved(const ScratchFolder& folder, const Image& image, const std::string& name,
                            io::Compression compression) {
  const io::Format& format = io::format_named(name);
  const std::filesystem::path path = folder / ("image." + name);
  const auto write = [&](io::ImageWriter& writer) {
    const i64 layers = image.info.shape.layers();
    const std::size_t bytes = image.info.plane_bytes() / layers;
    for (i64 first = 0; first < layers; first += 2) {
      const Band band{first, std::min<i64>(2, layers - first)};
      std::vector<Buffer> planes = image.planes;
      for (Buffer& plane : planes) plane = plane.slice(first * bytes, band.count * bytes);
      writer.write(band, planes);
    }
    writer.finish();
  };
  if (format.is_store()) {
    const auto store = io::open_zarr_output(path, format, image.info, {compression, Shape{8, 3, 3}});
    write(*store);
    REQUIRE(store->commit() == 0);
  } else {
    io::Output output(path);
    write(*io::open_image_writer(output, format, image.info, compression));
    output.commit();
  }
  return path;
}

Numbers samples_in_box(const Image& image, std::size_t channel, const io::Box& box) {
  const Numbers all = samples_of(image, channel);
  const Shape& shape = image.info.shape;
  Numbers part;
  for (i64 z = box.corner[2]; z < box.corner[2] + box.shape.depth; ++z) {
    for (i64 y = box.corner[1]; y < box.corner[1] + box.shape.height; ++y) {
      for (i64 x = box.corner[0]; x < box.corner[0] + box.shape.width; ++x)
        part.push_back(all[(z * shape.height + y) * shape.width + x]);
    }
  }
  return part;
}

const Names kScientificFormats = {"fits", "fits.gz", "fits.fz", "nii", "nii.gz", "zarr", "zarr2", "h5", "npz"};

}  // namespace

TEST_CASE("each scientific format gives back every type and shape") {
  const std::string format = GENERATE(from_range(kScientificFormats));
  const ScratchFolder folder;
  const std::vector<std::pair<Shape, std::size_t>> kinds = {
      {{1, 1}, 1}, {{19, 7}, 3}, {{5, 4, 7}, 1}, {{17, 3, 2}, 2}, {{3, 2}, 17}};
  for (std::size_t turn = 0; const DType type : kAllDTypes) {
    const bool is_widened = (type == DType::F16 && format.starts_with("fits")) ||
                            ((type == DType::F16 || type == DType::Bool) && format.starts_with("nii"));
    if (is_widened || (format == "fits.fz" && is_integer(type) && size_of(type) == 8)) continue;
    for (int repeat = 0; repeat < 2; ++repeat, ++turn) {
      const auto& [shape, channels] = kinds[turn % kinds.size()];
      INFO(format << ' ' << name_of(type) << ' ' << to_string(shape) << ' ' << channels);
      const Image image = random_image(shape, channels, type);
      const std::filesystem::path path = saved(folder, image, format, static_cast<io::Compression>(turn % 3));
      CHECK(same_samples(io::open_image(path).read(), image));
    }
  }
}

TEST_CASE("a box of one time point reads alone, from a file or a pipe") {
  const std::string format = GENERATE(from_range(kScientificFormats), "npy", "nrrd", "tif", "ome.tif", "imagej");
  INFO(format);
  const ScratchFolder folder;
  Image image = random_image({21, 9, 15}, 2, DType::U16);
  image.info.frames = 3;
  const std::filesystem::path path =
      saved(folder, image, format, GENERATE(io::Compression::None, io::Compression::Small));
  CHECK_THROWS_WITH(io::open_image(path), mentions("3 time points") && mentions("--frame") && mentions("--each t"));
  CHECK_THROWS_AS(io::open_image(path, {.frame = 3}), UsageError);
  const io::ReadOptions options{.channels = "1", .crop = io::Box{{7, 2, 1}, {11, 5, 3}, true}, .frame = 2};
  const Numbers expected = samples_in_box(image, 1, {{7, 2, 11}, {11, 5, 3}});
  CHECK(samples_of(io::open_image(path, options).read()) == expected);
  if (!io::is_store(path)) CHECK(samples_of(decoded(read_file(path), options)) == expected);
}

TEST_CASE("a scientific file that is cut short is an error") {
  const std::string format = GENERATE("fits", "fits.gz", "fits.fz", "nii", "nii.gz", "h5", "npz");
  const std::string bytes = encoded(random_image({90, 70, 2}, 1, DType::I16), format, io::Compression::Small);
  for (std::size_t cut = 1; cut < 16; ++cut) {
    INFO(format << " cut to " << cut << "/17");
    CHECK_THROWS_AS(decoded(std::string_view(bytes).substr(0, bytes.size() * cut / 17)), Error);
  }
}

TEST_CASE("a Rice tile that runs over its end is an error") {
  const auto folder = science_corpus();
  if (!folder) return;
  std::string bytes = read_file(*folder / "fits/comp.fits");
  // Ones say that each block is stored whole, which takes more bytes than the tile has.
  constexpr std::size_t kInHeap = 40000;
  bytes.replace(kInHeap, 600, 600, '\xff');
  CHECK_THROWS_WITH(decoded(bytes), mentions("compressed tile ") && mentions("damaged"));
}

TEST_CASE("names and place survive in FITS, NIfTI, Zarr and HDF5") {
  const std::string format = GENERATE("fits", "fits.fz", "nii", "zarr", "zarr2", "h5");
  INFO(format);
  const ScratchFolder folder;
  Image image = random_image({4, 3, 2}, 2, DType::I16);
  image.info.channels = {"DAPI", "\xce\xb1 tubulin, 100%"};
  Geometry& geometry = image.info.geometry;
  geometry.space = "right-anterior-superior";
  geometry.directions = {{0, -0.5, 0}, {0.25, 0, 0}, {0, 0, 2}};
  geometry.spacing = {0.5, 0.25, 2};
  geometry.origin = {1, -2, 3.5};
  geometry.unit = "um";
  ImageInfo read = io::open_image(saved(folder, image, format, io::Compression::Fast)).info;
  read.geometry.first_pixel.clear();
  CHECK(read.channels == image.info.channels);
  CHECK(read.geometry == geometry);
}

}  // namespace sumac::test
