// `query` over bands.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "ops/digests.hpp"

namespace sumac::test {
namespace {

f64 sample_at(Triple at, i64 channel) {
  return static_cast<f64>(1 + (7 * at[0] + 3 * at[1] * at[2] + at[1] + channel) % 11);
}

f64 sum_between(Triple first, Triple end, i64 channel) {
  f64 sum = 0;
  for (i64 z = first[2]; z < end[2]; ++z) {
    for (i64 y = first[1]; y < end[1]; ++y) {
      for (i64 x = first[0]; x < end[0]; ++x) sum += sample_at({x, y, z}, channel);
    }
  }
  return sum;
}

Image table_for(const Shape& shape, std::size_t channels, DType type, bool padded) {
  const i64 pad = padded ? 1 : 0;
  const i64 slice_pad = shape.is_volume() ? pad : 0;
  return image_of({shape.width + pad, shape.height + pad, shape.depth + slice_pad}, channels, type,
                  [&](Triple at, i64 channel) {
                    return sum_between({}, {at[0] + 1 - pad, at[1] + 1 - pad, at[2] + 1 - slice_pad}, channel);
                  });
}

TEST_CASE("query gives each box's sum, whatever the bands") {
  const unsigned seed = GENERATE(range(0U, 48U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto below = [&](i64 end) { return static_cast<i64>(random() % end); };
  const Shape shape =
      seed % 2 == 0 ? Shape{1 + below(9), 1 + below(40)} : Shape{1 + below(5), 1 + below(5), 2 + below(20)};
  const bool padded = seed % 4 >= 2;
  const DType type = seed % 8 >= 4 ? DType::I64 : DType::F64;
  Image table = table_for(shape, 2, type, padded);
  if (seed % 3 == 0) table.info.table = TableInfo{TableInfo::Kind::Sums, padded, {}};

  Typed options;
  if (padded) options.emplace_back("--pad", "");
  std::vector<f64> expected;
  for (i64 boxes = 1 + below(12); boxes > 0; --boxes) {
    Triple corner{};
    Triple size{};
    for (int axis = 0; axis < 3; ++axis) {
      corner[axis] = below(shape[axis]);
      size[axis] = 1 + below(shape[axis] - corner[axis]);
    }
    options.emplace_back("--rect", fmt::format("{},{}", fmt::join(corner, ","), fmt::join(size, ",")));
    expected.push_back(sum_between(corner, {corner[0] + size[0], corner[1] + size[1], corner[2] + size[2]}, 1));
  }

  std::string warnings;
  const auto digest = start_digest("query", options, table.info, &warnings);
  const ops::Result result = fed_in_bands(*digest, table, random);
  const Column& sums = std::get<List>(result).columns.back();
  CHECK(sums.name == "sum_c1");
  REQUIRE(std::get<List>(result).rows == std::ssize(expected));
  for (i64 row = 0; row < std::ssize(expected); ++row)
    CHECK(sample_as_f64(sums.values.data(), type, row) == expected[row]);
  CHECK(warnings.empty());
  CHECK(digest->bytes() >= bytes_of(result).size());
}

TEST_CASE("query rounds float statistics alike in any bands") {
  const unsigned seed = GENERATE(range(0U, 6U));
  std::mt19937 random(seed);
  Image table = image_of({6, 5, 30}, 3, DType::F64, [&](Triple at, i64 channel) {
    return channel == 0 ? static_cast<f64>((at[0] + 1) * (at[1] + 1) * (at[2] + 1))
                        : std::exp(static_cast<f64>(random() % 4000) / 100);
  });
  table.info.table = TableInfo{TableInfo::Kind::Moments, false, {}};
  const Typed options = {
      {"--stats", ""}, {"--rect", "1,1,20,3,3,9"}, {"--rect", "2,0,1,4,5,1"}, {"--rect", "1,2,0,1,1,30"}};
  CHECK(bytes_of(fed_in_bands(*start_digest("query", options, table.info), table, random)) ==
        bytes_of(fed_whole(*start_digest("query", options, table.info), table)));
}

TEST_CASE("query wants only the layers of its corners, and a few more if the table is not marked") {
  ImageInfo info{"", {100'000, 100'000}, DType::I64, {"Y"}, {}, TableInfo{}};
  const Typed boxes = {{"--rect", "5,0,9,10"}, {"--rect", "0,11,3,70000"}};
  const auto marked = start_digest("query", boxes, info);
  CHECK(marked->wanted() == std::vector<Band>{{9, 2}, {70'010, 1}});
  CHECK(marked->bytes() < 1000);

  info.table.reset();
  CHECK(layers_wanted(*start_digest("query", boxes, info)) < 30);
  info.shape.depth = 500;
  CHECK(start_digest("query", {{"--rect", "0,0,7,1,1,4"}}, info)->wanted() ==
        std::vector<Band>{{6, 1}, {10, 1}, {499, 1}});
}

TEST_CASE("query checks an unmarked table's padding, before its boxes") {
  std::mt19937 random(1);
  const Shape shape = GENERATE(Shape{4, 9}, Shape{4, 3, 9});
  const std::string box = fmt::format("0,0,0,{},{},{}", shape.width, shape.height, shape.depth);
  const Image plain = table_for(shape, 1, DType::I64, false);
  CHECK_THROWS_WITH(fed_in_bands(*start_digest("query", {{"--rect", box}, {"--pad", ""}}, plain.info), plain, random),
                    mentions("item: its first row and column are not zeros"));

  const Image padded = table_for(shape, 1, DType::I64, true);
  std::string warnings;
  fed_in_bands(*start_digest("query", {{"--rect", box}}, padded.info, &warnings), padded, random);
  CHECK_THAT(warnings, mentions("give --pad here too"));
}

}  // namespace
}  // namespace sumac::test
