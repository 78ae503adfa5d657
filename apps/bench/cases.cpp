#include "cases.hpp"

#include "filter_checks.hpp"
#include "object_checks.hpp"
#include "sumac/graph/lists.hpp"
#include "sumac/graph/normals.hpp"
#include "sumac/graph/scans.hpp"
#include "sumac/graph/stats.hpp"
#include "sumac/graph/tables.hpp"
#include "sumac/lang/expression.hpp"

namespace sumac::bench {
namespace {

using Inputs = std::vector<Channels>;

/// The CPU gets a quarter of the GPU's pixels.
struct Sizes {
  Shape gpu;
  Shape cpu;
};
constexpr Sizes kSquare{{8192, 8192}, {4096, 4096}};
constexpr Sizes kOdd{{8191, 8193}, {4095, 4097}};
constexpr Sizes kNarrow{{64, 1 << 20}, {64, 1 << 18}};
constexpr Sizes kShort{{1 << 20, 64}, {1 << 18, 64}};
constexpr Sizes kVolume{{512, 512, 512}, {512, 256, 256}};
constexpr Sizes kCloud{{4096, 4096}, {2048, 2048}};
constexpr Sizes kCamera{{3840, 2160}, {1920, 1080}};

constexpr i64 kSauvolaRadius = 15;
constexpr i64 kNormalsRadius = 5;

Channels evaluate(const std::string& text, const Inputs& inputs) {
  Scope scope;
  for (char name = 'a'; const Channels& input : inputs) scope.inputs[std::string(1, name++)] = input;
  return Expression(text).build(inputs[0].values[0].graph(), scope);
}

Build calc(const std::string& text) {
  return [text](const Inputs& in) { return evaluate(text, in).values; };
}

Build table(std::optional<DType> type = {}) {
  return [type](const Inputs& in) { return sat(in[0], {false, type, {}}).values; };
}

Build running(Fold::Kind op, Axis axis) {
  return [=](const Inputs& in) { return scan(in[0], {op, {axis}, {}, false}).values; };
}

std::vector<Value> moment_table(const Inputs& in) { return moments(in[0]).values; }

std::vector<Value> quiet_pixels(const Inputs& in) {
  return {mask_indices(evaluate("a < 0 && !any(around(a) > 1)", in), in[0].shape())};
}

std::vector<Value> least_of_each_key(const Inputs& in) {
  return split({in[1], in[0], false, {}, {}}, in[0].shape()).extremes.values;
}

std::vector<Value> measured_objects(const Inputs& in) {
  return stats({.keys = {{"", in[1], true}}, .values = {{"", in[0]}}, .extras = {Extra::named("shape")}}, in[0].shape())
      .values;
}

std::vector<Value> depths_and_peaks(const Inputs& in, bool with_mask) {
  std::vector<Value> planes{evaluate("-distance(a)", in).values[0],
                            evaluate("d = distance(a); label(a && d == boxmax(d, 3))", in).values[0]};
  if (with_mask) planes.push_back(in[0].values[0]);
  return planes;
}

std::vector<Value> surface_normals(const Inputs& in) {
  NormalsOptions options;
  options.radius = kNormalsRadius;
  return normals(in[0], options).values;
}

}  // namespace

std::vector<Case> all_cases() {
  using enum Data;
  std::vector<Case> cases;
  const auto add = [&](const std::string& name, Sizes sizes, std::vector<Data> inputs, Build build, auto check) {
    cases.push_back({name, sizes.gpu, sizes.cpu, std::move(inputs), std::move(build), check});
  };
  const auto add_table = [&](const std::string& name, Sizes sizes, Data data, std::optional<DType> type = {}) {
    add(name, sizes, {data}, table(type), is_table);
    cases.back().plain_table = true;
  };

  add_table("sat-u8-u32", kSquare, SmallBytes, DType::U32);
  add_table("sat-u8-i64", kSquare, Bytes);
  add_table("sat-f32", kSquare, Uniform);
  add("sat-3d", kVolume, {Uniform}, table(), is_table);
  add("moments", kCloud, {Surface}, moment_table, is_moment_table);
  add("calc-add3", kSquare, {Uniform, Uniform, Uniform}, calc("a + b + c"), is_sum_of_three);
  add("mask-2d", kSquare, {Normal}, quiet_pixels, is_mask);
  add("mask-3d", kVolume, {Normal}, quiet_pixels, is_mask);
  for (const i64 radius : {2, 15, 100}) {
    add(fmt::format("boxmean-r{}", radius), kSquare, {Uniform}, calc(fmt::format("boxmean(a, {})", radius)),
        [radius](const Outcome& outcome) { return is_box_mean(outcome, radius); });
  }
  for (const auto& [name, data] : {std::pair{"sauvola", Bytes}, {"sauvola-rgb", Colours}}) {
    add(name, kSquare, {data},
        calc(
            fmt::format("g = luma(a); g > boxmean(g, {0}) * (0.8 + 0.4 * boxstd(g, {0}) / maxval(a))", kSauvolaRadius)),
        [](const Outcome& outcome) { return is_sauvola(outcome, kSauvolaRadius); });
  }
  add("scan-x", kSquare, {Uniform}, running(Fold::Kind::Max, Axis::X), is_running_max_along_x);
  add("scan-y", kSquare, {Uniform}, running(Fold::Kind::Sum, Axis::Y), is_running_sum_along_y);
  add("split", kSquare, {Uniform, Keys}, least_of_each_key, is_least_of_each_key);
  add("normals", kCamera, {Surface}, surface_normals,
      [](const Outcome& outcome) { return is_normals(outcome, kNormalsRadius); });

  add("label-2d", kSquare, {Blobs}, calc("label(a)"), is_labelling);
  add("label-noise", kSquare, {Coins}, calc("label(a)"), is_labelling);
  add("label-3d", kVolume, {Blobs}, calc("label(a)"), is_labelling);
  add("stats", kSquare, {Uniform, BlobLabels}, measured_objects, is_stats_with_shape);
  add("percentile", kSquare, {Normal}, calc("median(a)"), is_median);
  add("otsu", kSquare, {Words}, calc("otsu(a)"), is_otsu);

  for (const int sigma : {2, 10}) {
    add(fmt::format("gauss-s{}", sigma), kSquare, {Uniform}, calc(fmt::format("gauss(a, {})", sigma)),
        [sigma](const Outcome& outcome) { return is_gauss(outcome, sigma); });
  }
  for (const i64 radius : {1, 2, 15}) {
    add(fmt::format("median-r{}", radius), radius < 15 ? kSquare : kCloud, {radius < 15 ? Uniform : Words},
        calc(fmt::format("boxmedian(a, {})", radius)),
        [radius](const Outcome& outcome) { return is_box_median(outcome, radius); });
  }
  add("distance-2d", kSquare, {Blobs}, calc("distance(a)"), is_distance);
  add("distance-3d", kVolume, {Blobs}, calc("distance(a)"), is_distance);
  add("watershed", kSquare, {Blobs}, calc("watershed(a, b, c)"), is_watershed);
  cases.back().prepare = [](const Inputs& in) { return depths_and_peaks(in, true); };
  add("watershed-unmasked", kSquare, {Blobs}, calc("watershed(a, b)"), is_watershed);
  cases.back().prepare = [](const Inputs& in) { return depths_and_peaks(in, false); };
  add("distance-far", kSquare, {Pinholes}, calc("distance(a)"), is_distance);

  for (const auto& [suffix, data] : {std::pair{"spiral", Spiral}, {"checkers", Checkers}, {"full", Full}}) {
    add(fmt::format("label-{}", suffix), kSquare, {data}, calc("label(a)"), is_labelling);
    add(fmt::format("stats-{}", suffix), kSquare, {Uniform, data}, measured_objects, is_stats_with_shape);
  }
  add("stats-pixels", kCloud, {Uniform, Indices}, measured_objects, is_stats_with_shape);
  for (const auto& [suffix, sizes] : {std::pair{"odd", kOdd}, {"narrow", kNarrow}, {"short", kShort}}) {
    add_table(fmt::format("sat-u8-u32-{}", suffix), sizes, SmallBytes, DType::U32);
    add_table(fmt::format("sat-f32-{}", suffix), sizes, Uniform);
  }
  return cases;
}

}  // namespace sumac::bench
