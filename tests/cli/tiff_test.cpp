// What a TIFF says of its bands and samples, on the way through commands, pipes and files. The inputs were written by
// GDAL, ImageJ and tifffile, and the answers are those programs' own.
#include <fmt/format.h>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

/// A shell whose folder has the inputs.
class TiffShell : public Shell {
 public:
  TiffShell() { ok(fmt::format("cp '{}'/inputs/*.tif .", programs_folder().string())); }

  /// Each command gives its rows, and says nothing else unless a third item is part of it.
  void answers(const std::vector<std::vector<std::string>>& cases) const {
    for (const std::vector<std::string>& each : cases) {
      INFO(each[0]);
      CHECK(rows("{ " + each[0] + "; } 2>said") == each[1]);
      if (each.size() > 2) {
        CHECK_THAT(read("said"), mentions(each[2]));
      } else {
        CHECK(read("said").empty());
      }
    }
  }

  ImageInfo header_after(const std::string& command, const std::string& output = "o.tif") const {
    ok(fmt::format("sumac {} -o {}", command, output));
    return read_image(output).info;
  }

  bool writes(const std::string& command, const std::string& text, const std::string& output = "o.tif") const {
    ok(fmt::format("sumac {} -o {}", command, output));
    return read(output).find(text) != std::string::npos;
  }
};

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE("a TIFF's bands have their own names, and the older ones still select them") {
  const TiffShell shell;
  shell.answers({
      {"sumac calc '[max(a.nir), max(a.A), max(a.blue), max(a.R)]' bands4.tif", "5000 5000 105 105"},
      {"sumac calc 'max((2 * a).A)' bands4.tif", "10000"},
      {"sumac calc 'max(a)' bands4.tif --channels A,green", "5000 205"},
      {"sumac convert bands4.tif | sumac calc 'max(a.A)'", "5000"},
      {"sumac run 'convert | calc max(a.A) --channels B,A' bands4.tif", "5000"},
      {"sumac convert bands4.tif -o o.tif && sumac calc 'max(a.A)' o.tif", "5000"},
  });
  CHECK(shell.read_image("bands4.tif").info.channels == Names{"blue", "green", "red", "nir"});
  CHECK(shell.read_image("bands2.tif").info.channels == Names{"VV", "VH"});
  CHECK(shell.read_image("bioformats-rgb.tif").info.channels == Names{"R", "G", "B"});
  CHECK(shell.read_image("bioformats-rgb.tif").info.shape == Shape{8, 6});
  CHECK(shell.read_image("imagej-channels.tif").info.channels == Names{"DAPI", "\u03b1-tubulin"});
  CHECK(shell.header_after("calc 'a + 1' gdal-metadata.tif --channels 0,1").channels ==
        Names{"0.45um & less", "0.55um"});
  CHECK(shell.writes("convert bands4.tif", R"(sample="3" role="description">nir<)"));
  CHECK(shell.writes("calc a.nir bands4.tif --names ndvi", R"(sample="0" role="description">ndvi<)"));
  CHECK_FALSE(shell.writes("convert premultiplied.tif", "GDALMetadata"));
  CHECK(shell.header_after("convert bands4.tif").meaning.is_rgb == false);
}

TEST_CASE("only a channel that was alpha, or was made an A, is written as alpha") {
  const TiffShell shell;
  const auto last_alpha = [&](const std::string& command) {
    const ImageInfo info = shell.header_after(command);
    return info.meaning.alpha_of(info.channels.back());
  };
  CHECK(last_alpha("convert bands4.tif") == Alpha::None);
  CHECK(last_alpha("convert bands2.tif") == Alpha::None);
  CHECK(last_alpha("convert premultiplied.tif") == Alpha::Premultiplied);
  CHECK(last_alpha("calc 'a / 2' premultiplied.tif | sumac convert") == Alpha::Premultiplied);
  CHECK(last_alpha("calc '[a[0:3], a.nir]' bands4.tif") == Alpha::Straight);
  CHECK(last_alpha("convert bands4.tif --names R,G,B,A") == Alpha::Straight);
  CHECK(shell.header_after("convert bands4.tif --names R,G,B,A").meaning.is_rgb.value_or(true));
  CHECK(last_alpha("convert premultiplied.tif --names R,G,B,depth") == Alpha::None);
  // Four bands without names.
  shell.ok("sed 's/role=/rule=/' bands4.tif >unnamed.tif");
  CHECK(shell.read_image("unnamed.tif").info.channels == Names{"R", "G", "B", "A"});
  CHECK(last_alpha("calc 'a + 1' unnamed.tif | sumac convert") == Alpha::None);

  const auto picture = [&](const std::string& input) { return shell.header_after("view " + input, "v.png").shape; };
  shell.ok(
      "sumac convert bands4.tif -o four.npy && sumac calc '[a.red, a.green, a.blue]' bands4.tif --names red,green,blue "
      "-o rgb.tif");
  CHECK(picture("bands4.tif").pixels() >= 4 * 6);
  CHECK(picture("unnamed.tif").pixels() >= 2 * 6);
  CHECK(picture("four.npy").pixels() >= 2 * 6);
  CHECK(picture("rgb.tif") == Shape{3, 2});
  CHECK(picture("premultiplied.tif") == Shape{1, 1});
}

TEST_CASE("measurements are read as stored, and convert carries their colours") {
  const TiffShell shell;
  shell.answers({
      {"sumac convert classes.tif --format csv", "nan 1 2; 3 4 5"},
      {"sumac calc 'max(a)' classes-4bit.tif", "5"},
      {"sumac convert imagej-lut.tif --format csv", "0 10 20; 30 40 50"},
      {"sumac calc 'mean(a)' imagej-inverting.tif", "25"},
      {"sumac convert imagej-signed.tif --format csv", "-1000 -1 0; 1 40 3000"},
      {"sumac calc 'mean(a)' imagej-signed.tif --raw", "33108"},
      {"sumac convert imagej-signed.tif -o o.tif && sumac calc 'mean(a)' o.tif", "340"},
      {"sumac mask a tifffile-bool.tif --count", "3", "--raw"},
      {"sumac mask a tifffile-bool.tif --count --raw", "1"},
      {"sumac convert classes.tif -o o.tif && sumac convert o.tif --nodata none --format csv", "0 1 2; 3 4 5"},
  });
  for (const std::string name : {"classes.tif", "imagej-lut.tif"}) {
    const Meaning meaning = shell.read_image(name).info.meaning;
    CHECK(meaning.colours.size() == 256);
    CHECK(shell.header_after("convert " + name).meaning.colours == meaning.colours);
    CHECK(shell.header_after("convert " + name + " | sumac convert").meaning.colours == meaning.colours);
    CHECK(shell.header_after("calc 'a + 1' --dtype u8 " + name).meaning.colours.empty());
  }
  CHECK(shell.header_after("convert classes.tif --dtype f32").type_in_file() == DType::F32);
}

TEST_CASE("a scale and offset are shown, kept, noted once, or applied") {
  const TiffShell shell;
  shell.answers({
      {"sumac calc 'mean(a)' scaled.tif", "12500", "--scaled"},
      {"sumac calc 'mean(a)' scaled.tif --raw", "12500"},
      {"sumac calc 'round(1000 * mean(a))' scaled.tif --scaled", "1150"},
      {"sumac convert scaled.tif | sumac calc 'round(1000 * mean(a))' --scaled", "1150"},
      {"sumac convert scaled.tif | sumac calc 'mean(a)'", "12500", "--scaled"},
      {"sumac run 'convert | calc mean(a)' scaled.tif", "12500", "--scaled"},
      {"sumac info scaled.tif | grep -E '^ *(scale|offset):'", "  scale: [0.0001];   offset: [-0.1]"},
      {"sumac calc 'min(a)' imagej-times.tif --scaled", "-1024", "--each t"},
      {"cp scaled.tif again.tif && sumac calc 'mean(a)' scaled.tif again.tif 2>&1 | grep -c -e --scaled", "1"},
  });
  CHECK(shell.header_after("convert scaled.tif --crop 1,0,2,2").meaning.of("Y").scale == Scale{0.0001, -0.1});
  CHECK_FALSE(shell.header_after("convert scaled.tif --scaled").meaning.is_scaled());
  CHECK_FALSE(shell.header_after("calc 'a + 1' scaled.tif").meaning.is_scaled());
  shell.refuses("sumac info scaled.tif --raw --scaled", 2, {"--raw", "--scaled"});
}

TEST_CASE("what is missing stays missing") {
  const TiffShell shell;
  const std::string stored = " -o o.tif && sumac convert o.tif --nodata none --format csv";
  const std::string read = " -o o.tif && sumac convert o.tif --format csv";
  shell.answers({
      {"sumac convert nodata.tif --dtype i16" + stored, "0 5 -9999; 7 -9999 9"},
      {"sumac convert nodata.tif --dtype i16" + read, "0 5 nan; 7 nan 9"},
      {"sumac convert nodata.tif --nodata none" + read, "0 5 nan; 7 nan 9"},
      {"sumac convert nodata.tif --nodata none | sumac convert" + read, "0 5 nan; 7 nan 9"},
      {"sumac convert nodata.tif --nodata none | sumac calc 'min(a)'", "-9999"},
      {"sumac calc 'a + 1' nodata.tif --nodata none" + read, "1 6 -9998; 8 -9998 10"},
      {"sumac calc 'a + 1' nodata.tif | sumac convert --dtype i32" + stored, "1 6 -9999; 8 -9999 10"},
      {"sumac convert nodata.tif --dtype i16 | sumac calc 'mean(a)'", "5.25"},
      {"sumac run 'convert --dtype i16 | calc mean(a)' nodata.tif", "5.25"},
      {"sumac convert nodata.tif --dtype u8" + read, "0 5 0; 7 0 9"},
      {"sumac convert nodata.tif --dtype i16 --fill none" + read, "0 5 0; 7 0 9"},
      {"sumac convert nodata.tif --dtype u8 --fill 255" + stored, "0 5 255; 7 255 9"},
      {"sumac convert nodata.tif --dtype u8 --fill 255" + read, "0 5 nan; 7 nan 9"},
      {"sumac convert nodata.tif --fill -1.5" + stored, "0 5 -1.5; 7 -1.5 9"},
      {"sumac convert nodata.tif --dtype u8 --fill 5" + read, "0 nan nan; 7 nan 9", "1 sample of 5"},
      {"sumac calc 'mean(a)' mask-band.tif", "2.5"},
      {"sumac calc 'maxval(a)' mask-band.tif", "255"},
      {"sumac calc 'sum(isnan(a))' mask-band.tif --crop 0,1,3,1", "1"},
      {"sumac calc 'sum(a)' mask-band.tif --nodata none", "410", "mask band"},
      {"sumac calc 'mean(a)' nodata-least-float.tif", "1.5"},
      {"sed 's/-3.402823e+38/-3.4e+38     /' nodata-least-float.tif | sumac calc 'mean(a)'", "1.5"},
  });
  shell.refuses("sumac convert nodata.tif --dtype u8 --fill -1 -o p.tif", 2, {"--fill -1", "u8"});
  shell.refuses("sumac sat bands2.tif --fill 1 -o p.tif", 2, {"--fill"});
}

TEST_CASE("a TIFF's attributes are kept as long as they hold") {
  const TiffShell shell;
  for (const std::string name : {"gdal-metadata.tif", "tags.tif", "imagej-times.tif"}) {
    INFO(name);
    const Meaning meaning = shell.header_after("convert --nodata none " + name).meaning;
    CHECK(meaning.attributes.size() >= 2);
    CHECK(meaning.attributes == shell.read_image(name).info.meaning.attributes);
    shell.ok("sumac convert --nodata none " + name + " | sumac convert -o piped.tif && cmp o.tif piped.tif");
  }
  CHECK(shell.writes("convert gdal-metadata.tif", "STATISTICS_MEAN"));
  CHECK(shell.writes("convert gdal-metadata.tif --crop 0,0,1,1", "W/m2"));
  CHECK_FALSE(shell.writes("convert gdal-metadata.tif --crop 0,0,1,1", "STATISTICS_MEAN"));
  CHECK(shell.writes("calc 'a * 2' gdal-metadata.tif", "SENSOR"));
  CHECK_FALSE(shell.writes("calc 'a * 2' gdal-metadata.tif", "W/m2"));
  CHECK_FALSE(shell.writes("convert gdal-metadata.tif", "SENSOR", "o.nrrd"));
  // The signature of an ICC profile.
  CHECK(shell.writes("calc 'boxmean(a, 1)' tags.tif", "acsp"));
  CHECK_FALSE(shell.writes("calc 'luma(a)' tags.tif", "acsp"));
  CHECK_FALSE(shell.writes("convert tags.tif --channels B,G,R", "acsp"));
}

TEST_CASE("each OME position is a part, and each axis has its unit") {
  const TiffShell shell;
  shell.answers({
      {"sumac calc '[min(a), max(a)]' positions.ome.tif", "10 11", "part 1 (\"pos1\", 2 pages"},
      {"sumac calc '[min(a), max(a)]' positions.ome.tif --part 1", "20 21"},
      {"sumac calc '[min(a), max(a)]' positions.ome.tif --part pos1", "20 21"},
      {"sumac calc depth+0*max\\(a\\) positions.ome.tif --axes zyx", "4"},
      {"sed 's/IFD=\"2\"/IFD=\"9\"/' positions.ome.tif | sumac calc 'max(a)' --part 0", "10", "1 of the 2 planes"},
      {"sumac convert subifd.tif | sumac calc '[width, height, max(a)]'", "51 35 1784"},
  });
  shell.refuses("sed 's/<.Image>/<Image> /' positions.ome.tif | sumac info", 1, {"OME", "--axes"});
  for (const char* name : {"units.ome.tif", "units-imagej.tif"}) {
    const Geometry geometry = shell.read_image(name).info.geometry;
    CHECK(geometry.spacing == std::vector<f64>{100, 100, 500});
    CHECK(geometry.unit == "nm");
  }
}

TEST_CASE("ImageJ's and OME's own fields describe what is written for them") {
  const TiffShell shell;
  shell.ok("sumac calc '[x, y + z, index]' --size 700x400x2 --dtype f32 --names 'a--b,<c>,d' -o big.npy");
  for (const std::string output : {"o.ome.tif", "o.tif --format imagej", "o.tif --format imagej --compression small"}) {
    INFO(output);
    const std::string name = output.substr(0, output.find(' '));
    const std::string unnoted = fmt::format(" -o {} && sed 's/sumac[.]/other./' {} >bare.tif", output, name);
    shell.ok("sumac convert imagej-channels.tif" + unnoted);
    const Samples cells = shell.read_image("imagej-channels.tif");
    const Samples bare = shell.read_image("bare.tif");
    CHECK(bare.channels == cells.channels);
    CHECK(bare.info.channels == cells.info.channels);
    CHECK(bare.info.geometry.spacing == std::vector<f64>{0.25, 0.25, 1.5});
    // Many strips in each page.
    CHECK(shell.header_after("convert big.npy --names 'a--b,<c>,d'" + output.substr(name.size()), name).channels ==
          Names{"a--b", "<c>", "d"});
    shell.ok(fmt::format("sumac convert {} -o back.npy && cmp big.npy back.npy", name));
  }
  CHECK(shell.writes("convert imagej-times.tif", "frames=3"));
  CHECK(shell.writes("convert imagej-times.tif", R"(SizeT="3")", "o.ome.tif"));
  CHECK(shell.writes("convert positions.ome.tif --part 1", R"(Name="pos1")", "o.ome.tif"));
  shell.ok("sumac convert units.ome.tif --format ome.tif -o out/ && sumac convert bands4.tif --format imagej -o out/");
  CHECK(shell.list("out") == "bands4.tif units.ome.tif");
  shell.refuses("sumac convert bands4.tif --dtype i64 -o p.ome.tif", 2, {"OME-TIFF", "i64"});
}

TEST_CASE("a TIFF's missing samples are never made up") {
  const TiffShell shell;
  shell.answers({{"sumac calc 'mean(a)' sparse.tif", "50"}});
  shell.refuses("sumac calc 'mean(a)' missing-tile.tif", 1, {"missing-tile.tif", "tile 3"});
  shell.refuses("sumac calc 'mean(a)' short-jpeg-strip.tif", 1, {"short-jpeg-strip.tif", "JPEG"});
  shell.refuses("sumac calc 'mean(a)' short-webp-strip.tif", 1, {"short-webp-strip.tif", "WebP"});
  // Only the length of a tile is 0, and then only its place.
  const std::string whole = shell.read("sparse.tif");
  for (const std::string& pair : {std::string("\0\1\0\1", 4), std::string("\xb6\0\0\0\xb6\1", 6)}) {
    std::string damaged = whole;
    damaged.replace(damaged.find(pair), 2, 2, '\0');
    shell.write("damaged.tif", damaged);
    shell.refuses("sumac calc 'mean(a)' damaged.tif", 1, {"damaged.tif", "tile 0"});
  }
}

}  // namespace sumac::test
