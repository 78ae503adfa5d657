// Public sample files, against sums that other programs made.
#include <algorithm>
#include <cmath>
#include <map>

#include "io/helpers.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<Row> expected_rows(const std::filesystem::path& folder) {
  const std::string table = read_file(folder / "expected.tsv");
  std::string_view rest = table;
  const std::vector<std::string_view> keys = io::split(io::take_line(rest), '\t');
  std::vector<Row> rows;
  while (!rest.empty()) {
    Row& row = rows.emplace_back();
    for (const std::string_view cell : io::split(io::take_line(rest), '\t')) row.emplace(keys.at(row.size()), cell);
  }
  return rows;
}

struct Sum {
  long double total = 0;
  long double magnitude = 0;

  void add(f64 sample) {
    total += sample;
    magnitude += std::abs(sample);
  }
  bool matches(const std::string& expected, f64 tolerance) const {
    return std::abs(total - *io::parse_number(expected)) <= tolerance * magnitude;
  }
};

void check_against(const Image& image, Row& row) {
  const Shape& shape = image.info.shape;
  CHECK(fmt::format("{} {} {} {} {}", shape.width, shape.height, shape.depth, image.planes.size(),
                    name_of(image.info.dtype)) ==
        fmt::format("{} {} {} {} {}", row["width"], row["height"], row["depth"], row["channels"], row["dtype"]));
  Sum whole;
  Sum corner;
  i64 nonfinite = 0;
  for (std::size_t c = 0; c < image.planes.size(); ++c) {
    const Numbers samples = samples_of(image, c);
    for (i64 line = 0; line < shape.height * shape.depth; ++line) {
      const i64 corner_width = line % shape.height < shape.height / 2 ? shape.width / 2 : 0;
      for (i64 x = 0; x < shape.width; ++x) {
        const f64 sample = samples[line * shape.width + x];
        nonfinite += std::isfinite(sample) ? 0 : 1;
        if (std::isfinite(sample)) whole.add(sample);
        if (std::isfinite(sample) && x < corner_width) corner.add(sample);
      }
    }
  }
  CAPTURE(whole.total, corner.total);
  const f64 tolerance = *io::parse_number(row["tolerance"]);
  CHECK(whole.matches(row["finite_sum"], tolerance));
  CHECK(corner.matches(row["corner_sum"], tolerance));
  CHECK(std::to_string(nonfinite) == row["nonfinite"]);
}

/// How much of a file's end may be padding, a footer, or the last digits of a number in text.
std::size_t idle_tail(const std::filesystem::path& file, const std::string& bytes) {
  if (bytes.find('\0') == std::string::npos) return 16;
  if (file.extension() == ".pcd") return 4096;
  if (file.extension() == ".jpg") return 3;
  return file.extension() == ".tga" || file.extension() == ".tif" ? 600 : 1;
}

const std::map<std::string, std::string> kRefusals = {{"exr/Rec709_YC.exr", "subsampled"},
                                                      {"exr/11.deep.exr", "deep OpenEXR"},
                                                      {"jpeg/pil_sample_cmyk.jpg", "CMYK"},
                                                      {"other/pal4rle.bmp", "RLE BMP"}};

}  // namespace

TEST_CASE("every corpus file gives its expected sums, or is refused by name") {
  const auto folder = corpus();
  if (!folder) return;
  std::vector<Row> rows = expected_rows(*folder);
  REQUIRE(rows.size() > 100);
  for (Row& row : rows) {
    INFO(row["file"]);
    const auto read = [&] { return io::open_image(*folder / row["file"], {.nodata = "none"}).read(); };
    if (kRefusals.contains(row["file"])) {
      CHECK_THROWS_WITH(read(), mentions(kRefusals.at(row["file"])));
    } else if (row["file"] == "tiff/5channel.tif") {
      CHECK(read().planes.size() == 5);
      CHECK(read().info.shape == Shape{64, 64});
    } else {
      CHECK_NOTHROW(check_against(read(), row));
    }
  }
}

TEST_CASE("every scientific file gives its expected sums") {
  const auto folder = science_corpus();
  if (!folder) return;
  std::vector<Row> rows = expected_rows(*folder);
  REQUIRE(rows.size() > 30);
  for (Row& row : rows) {
    INFO(row["file"] << ' ' << row["options"]);
    const std::vector<std::string_view> option = io::words(row["options"]);
    io::ReadOptions options;
    if (!option.empty() && option[0] == "--part") options.part = option[1];
    if (!option.empty() && option[0] == "--frame") options.frame = io::parse_integer(option[1]);
    const Image image = io::open_image(*folder / row["file"], options).read();
    if (row["dtype"] == "float" && is_float(image.info.dtype)) row["dtype"] = name_of(image.info.dtype);
    check_against(image, row);
  }
}

TEST_CASE("a binary corpus file that is cut short is an error") {
  const auto folder = corpus();
  if (!folder) return;
  for (Row& row : expected_rows(*folder)) {
    const std::string bytes = read_file(*folder / row["file"]);
    const std::size_t slack = idle_tail(row["file"], bytes);
    const std::size_t cuts = bytes.size() > 100'000 ? 5 : 23;
    for (std::size_t cut = 1; cut <= cuts; ++cut) {
      const std::size_t size = (bytes.size() - slack) * cut * cut / (cuts * cuts);
      INFO(row["file"] << " cut to " << size << " of " << bytes.size());
      io::Source source = source_of(std::string_view(bytes).substr(0, size));
      source.path = std::filesystem::path(row["file"]).filename();
      CHECK_THROWS_AS(io::open_image(source).read(), Error);
    }
  }
}

TEST_CASE("an elevation model's missing cells become NaN, and it keeps its place on the map") {
  const auto folder = corpus();
  if (!folder) return;
  const Image model = io::open_image(*folder / "tiff/luxembourg-elev.tif").read();
  CHECK(model.info.dtype == DType::F32);
  CHECK(std::ranges::count_if(samples_of(model), [](f64 height) { return std::isnan(height); }) == 3942);
  CHECK(model.info.geometry.georeference.tie_points.size() == 6);
  CHECK(decoded(encoded(decoded(encoded(model, "nrrd")), "tif")).info.geometry == model.info.geometry);
}

TEST_CASE("real files give their names, geometry and warnings") {
  const auto folder = corpus();
  if (!folder) return;
  const auto info = [&](const char* file, const io::ReadOptions& options = {}) {
    return io::open_image(*folder / file, options).info;
  };
  CHECK(info("exr/layers.exr").channels ==
        Names{"R", "G", "B", "A", "diffuse.R", "diffuse.G", "diffuse.B", "specular.R", "specular.G", "specular.B"});
  CHECK(info("exr/manifest_id.exr", {.channels = "id"}).dtype == DType::U32);
  CHECK(info("jpeg/Portrait_8.jpg").geometry.orientation == 8);
  CHECK(info("volume/fixed.nrrd").geometry.spacing == Numbers{3.75, 3.75, 5.2});
  CHECK(info("cloud/colored_cloud.pcd", {.channels = "normal_z,curvature"}).channels == Names{"normal_z", "curvature"});
  CHECK_THAT(warnings_of(read_file(*folder / "exr/multipart-preview.exr")), mentions("part 1"));
  CHECK(warnings_of(read_file(*folder / "tiff/cog_tags.tif")).empty());
}

}  // namespace sumac::test
