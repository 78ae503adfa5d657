#include "sumac/graph/normals.hpp"

#include <cmath>
#include <numbers>

#include "engine/harness.hpp"
#include "reference/reference.hpp"
#include "sumac/io/reader.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

using Vector = std::array<Real, 3>;

Outcome normals_of(Backend& backend, const Planes& image, const NormalsOptions& options) {
  return run(backend, {image}, [&](Graph&, const Scope& scope) { return normals(scope.inputs.at("a"), options); });
}

Real dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Real degrees_between_lines(const Vector& a, const Vector& b) {
  const Vector cross{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  return std::atan2(std::sqrt(dot(cross, cross)), std::abs(dot(a, b))) * 180 / std::numbers::pi;
}

Vector vector_at(const Planes& planes, const Triple& at) { return {planes[0][at], planes[1][at], planes[2][at]}; }
bool is_point(const Vector& point) { return std::isfinite(point[0] + point[1] + point[2]); }

bool holds_jump(const Planes& points, const Triple& centre, i64 radius, Real limit) {
  return std::ranges::any_of(reference::box(points[0].shape, centre, {radius, radius, 0}), [&](const Triple& at) {
    return std::ranges::any_of(
        std::array{Triple{at[0] + 1, at[1], 0}, Triple{at[0], at[1] + 1, 0}}, [&](const Triple& next) {
          if (!points[0].contains(next) || next[0] > centre[0] + radius || next[1] > centre[1] + radius) return false;
          if (!is_point(vector_at(points, at)) || !is_point(vector_at(points, next))) return false;
          return std::abs(points[2][at] - points[2][next]) > limit * std::min(points[2][at], points[2][next]);
        });
  });
}

/// What is wrong with the normal at one pixel, or "". Counts the pixels at which the angle's bound applies.
std::string fault_at(const Triple& at, const Planes& points, const Outcome& outcome, const NormalsOptions& options,
                     i64& compared) {
  i64 radius = options.radius;
  while (options.edge && radius > 0 && holds_jump(points, at, radius, *options.edge)) --radius;
  std::vector<Triple> box = reference::box(points[0].shape, at, {radius, radius, 0});
  std::erase_if(box, [&](const Triple& other) { return !is_point(vector_at(points, other)); });
  const Vector normal = vector_at(outcome.planes, at);
  const Vector point = vector_at(points, at);
  if (!is_point(point) || box.size() < 3) return is_point(normal) ? "should be NaN" : "";

  const auto fit = reference::fit_points({reference::samples_at(points[0], box), reference::samples_at(points[1], box),
                                          reference::samples_at(points[2], box)});
  const auto [l0, l1, l2] = fit.values;
  // Within a hundredth of the threshold, rounding decides.
  if (l1 <= 0.99e-12 * l2) return is_point(normal) ? "should be NaN on a line" : "";
  if (l1 <= 1.01e-12 * l2) return "";
  if (!(std::abs(dot(normal, normal) - 1) < 1e-6)) return "is not a unit vector";
  const Vector sight{options.viewpoint[0] - point[0], options.viewpoint[1] - point[1], options.viewpoint[2] - point[2]};
  if (dot(normal, sight) < -1e-6 * std::sqrt(dot(sight, sight))) return "faces away";
  if (options.curvature && !(std::abs(outcome[3][at] - l0 / (l0 + l1 + l2)) < 1e-7)) return "has the wrong curvature";
  if (l1 - l0 <= 1e-3 * l2) return "";
  ++compared;
  const Real angle = degrees_between_lines(normal, fit.least_vector);
  return angle <= 0.05 ? "" : fmt::format("is {} degrees off", angle);
}

void check_normals(const Planes& points, const Outcome& outcome, const NormalsOptions& options, i64 stride = 1) {
  const Shape& shape = points[0].shape;
  i64 compared = 0;
  for (i64 i = 0; i < shape.pixels(); i += stride) {
    const Triple at = position_of(i, shape);
    const std::string fault = fault_at(at, points, outcome, options, compared);
    if (!fault.empty()) FAIL(fmt::format("the normal at ({},{}) of {} {}", at[0], at[1], to_string(shape), fault));
  }
  CHECK(compared > shape.pixels() / stride / 8);
}

Planes points_of_depths(const Grid& depths, const NormalsOptions& options) {
  const auto [fx, fy, cx, cy] = *options.intrinsics;
  const Grid z = Grid::make(depths.shape, DType::F64, [&](const Triple& at) {
    return depths[at] == 0 ? NAN : depths[at] / *options.depth_scale;
  });
  const auto across = [&](int axis, f64 centre, f64 focal) {
    return Grid::make(z.shape, DType::F64,
                      [&](const Triple& at) { return (static_cast<Real>(at.at(axis)) - centre) / focal * z[at]; });
  };
  return {across(0, cx, fx), across(1, cy, fy), z};
}

/// A rough surface a metre away, before a wall at 100 m, with holes.
Grid scene(std::mt19937_64& random, const Shape& shape, f64 holes) {
  std::bernoulli_distribution is_hole(holes);
  return Grid::make(shape, DType::U32, [&](const Triple& at) -> Real {
    if (is_hole(random)) return 0;
    const bool near = (at[0] / 19 + at[1] / 13) % 2 == 0;
    return (near ? 1e4 + 7 * static_cast<Real>(at[0]) : 1e6) + static_cast<Real>(random() % 8);
  });
}

NormalsOptions camera(i64 radius) {
  NormalsOptions options;
  options.radius = radius;
  options.intrinsics = {525, 520, 30.5, 20};
  options.depth_scale = 1e4;
  options.curvature = true;
  return options;
}

}  // namespace

TEST_CASE("normals of a depth map are within 0.05 degrees of a centred fit, among any number of holes") {
  ON_EACH_BACKEND(backend);
  const NormalsOptions options = camera(GENERATE(1, 3));
  std::mt19937_64 random(1);
  for (const f64 holes : {0.0, 0.6}) {
    const Grid depths = scene(random, {141, 37}, holes);
    const Outcome outcome = normals_of(backend, {depths}, options);
    check_normals(points_of_depths(depths, options), outcome, options);
    CHECK(outcome.steps == 1);
  }
}

TEST_CASE("normals hold in windows too wide for one tile") {
  ON_EACH_BACKEND(backend);
  const NormalsOptions options = camera(GENERATE(13, 80));
  std::mt19937_64 random(5);
  const Grid depths = Grid::make({301, 17}, DType::U32, [&](const Triple& at) -> Real {
    return random() % 5 == 0 ? 0 : 1e4 + 60 * std::sin(static_cast<Real>(at[0]) / 20) + static_cast<Real>(3 * at[1]);
  });
  check_normals(points_of_depths(depths, options), normals_of(backend, {depths}, options), options, 23);
}

TEST_CASE("normals do not decay far from the origin") {
  ON_EACH_BACKEND(backend);
  const auto [type, offset] = GENERATE(table<DType, f64>({{DType::F32, 10}, {DType::F32, 3000}, {DType::F64, 6e6}}));
  std::mt19937_64 random(2);
  Planes points = points_of_depths(scene(random, {70, 45}, 0.1), camera(2));
  for (Grid& grid : points)
    grid = Grid::make(grid.shape, type, [&, by = offset](const Triple& at) { return grid[at] + by; });
  NormalsOptions options;
  options.radius = 2;
  options.viewpoint = {offset, offset, offset};
  options.curvature = true;
  check_normals(points, normals_of(backend, points, options), options);
}

TEST_CASE("normals of scattered points hold where eigenvalues are close") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(3);
  NormalsOptions options;
  options.radius = 2;
  options.curvature = true;
  for (const f64 thickness : {1.0, 0.04, 3e-6}) {
    Planes points(3);
    for (Grid& grid : points) grid = random_grid(random, {60, 30}, DType::F64, 0.05);
    // The top rows are a needle along a diagonal.
    for (Grid* thin : {&points[1], &points[2]}) {
      *thin = Grid::make(thin->shape, DType::F64,
                         [&](const Triple& at) { return (*thin)[at] * (at[1] < 15 ? thickness : 1) + points[0][at]; });
    }
    check_normals(points, normals_of(backend, points, options), options);
  }
}

TEST_CASE("--edge shrinks each window until it holds no jump, and --points adds the points") {
  ON_EACH_BACKEND(backend);
  std::mt19937_64 random(4);
  NormalsOptions options = camera(3);
  options.edge = 0.05;
  options.points = true;
  const Grid depths = scene(random, {66, 41}, 0.05);
  const Planes points = points_of_depths(depths, options);
  const Outcome outcome = normals_of(backend, {depths}, options);
  check_normals(points, outcome, options);
  CHECK(outcome.names == std::vector<std::string>{"X", "Y", "Z", "curvature", "P.X", "P.Y", "P.Z"});
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Grid expected = Grid::make(depths.shape, DType::F32, [&](const Triple& at) { return points[axis][at]; });
    CHECK_SAME(outcome[4 + axis], expected, [&](i64 i) { return 0x1p-23 * std::abs(expected.samples[i]); });
  }
}

TEST_CASE("normals of real depth maps are within 0.05 degrees of a centred fit") {
  const auto folder = corpus();
  if (!folder) return;
  ON_EACH_BACKEND(backend);
  struct Camera {
    const char* file;
    f64 scale;
    std::array<f64, 4> intrinsics;
  };
  for (const Camera& sensor :
       {Camera{"TUM_depth.png", 5000, {525, 525, 319.5, 239.5}},
        Camera{"cape_depth_0.png", 1000, {575.92685, 576.40792, 315.15026, 230.58581}},
        Camera{"arc_test-image.depth.png", 10000, {616.521545, 616.521606, 311.354492, 231.087402}},
        Camera{"arc_input-0.depth.png", 10000, {619.871277, 619.871338, 314.241211, 238.906021}},
        Camera{"frame_20121214T142255.814212_depth.tiff", 1000, {525, 525, 320, 240}}}) {
    INFO(sensor.file);
    const Image image = io::open_image(*folder / "depth" / sensor.file).read();
    const Grid depths = Grid::from_buffer(image.info.shape, image.info.dtype, image.planes[0]);
    NormalsOptions options = camera(3);
    options.intrinsics = sensor.intrinsics;
    options.depth_scale = sensor.scale;
    // Every pixel takes the reference a few seconds for each map, so only the large run looks at them all.
    check_normals(points_of_depths(depths, options), normals_of(backend, {depths}, options), options,
                  std::getenv("SUMAC_EVERY_PIXEL") != nullptr ? 1 : 37);
  }
}

}  // namespace sumac::test
