#include "sumac/graph/normals.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/eigen.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/graph/neighbours.hpp"
#include "sumac/graph/windows.hpp"

namespace sumac {
namespace {

bool is_positive(f64 number) { return number > 0 && std::isfinite(number); }

void check_options(const NormalsOptions& options) {
  if (options.radius < 1)
    throw UsageError("a normal needs three points, so the radius must be 1 or more, not {}", options.radius);
  if (options.depth_scale && !is_positive(*options.depth_scale)) throw UsageError("--depth-scale must be above 0");
  if (options.edge && !(*options.edge >= 0)) throw UsageError("--edge must be 0 or more");
  const auto is_finite_number = [](f64 number) { return std::isfinite(number); };
  if (!std::ranges::all_of(options.viewpoint, is_finite_number)) throw UsageError("--viewpoint must be finite");
  const auto& camera = options.intrinsics;
  if (camera && (!std::ranges::all_of(*camera, is_finite_number) || (*camera)[0] == 0 || (*camera)[1] == 0)) {
    throw UsageError("--intrinsics must be finite, with fx and fy other than 0");
  }
}

Vector3 points_of_depth_map(const Channels& image, const NormalsOptions& options) {
  if (!options.intrinsics) {
    throw UsageError("{}: a depth map needs its camera's intrinsics; give --intrinsics fx,fy,cx,cy", image.source);
  }
  if (!options.depth_scale && !is_float(image.values.front().type_in_file())) {
    throw UsageError("{}: an integer depth map needs a depth scale; give --depth-scale, such as 1000 for millimetres",
                     image.source);
  }
  const auto [fx, fy, cx, cy] = *options.intrinsics;
  const Value depth = convert(settled(image.values.front()), DType::F64);
  const Value z = keep_if(not_equal(depth, 0.0), depth * (1 / options.depth_scale.value_or(1)), NAN);
  // The intrinsics are the camera's, so they count pixels from the corner of the whole frame.
  const Triple corner = image.values.front().node().reading().corner;
  const auto pixel = [&](Axis axis, f64 centre) {
    const auto start = static_cast<f64>(corner.at(static_cast<std::size_t>(axis)));
    return convert(position(z.graph(), axis, image.shape()), DType::F64) - (centre - start);
  };
  return {pixel(Axis::X, cx) * (1 / fx) * z, pixel(Axis::Y, cy) * (1 / fy) * z, z};
}

Vector3 points_of(const Channels& image, const NormalsOptions& options) {
  if (image.shape().width == 1 || image.shape().height == 1) {
    throw Error("{}: the points are unorganised ({}); normals need a grid of rows and columns", image.source,
                to_string(image.shape()));
  }
  if (image.size() == 1) return points_of_depth_map(image, options);
  if (!is_float(image.type()) || image.size() < 3 || image.size() > 4) {
    throw Error(
        "{}: {} channels of {} are neither a depth map (one channel) nor XYZ points (three or four of floats); try "
        "--channels",
        image.source, image.size(), name_of(image.type()));
  }
  if (options.intrinsics || options.depth_scale) {
    throw UsageError(
        "{}: --intrinsics and --depth-scale are for depth maps, but this has {} channels; pick the depth with "
        "--channels",
        image.source, image.size());
  }
  return {settled(image.values[0]), settled(image.values[1]), settled(image.values[2])};
}

Value dot_product(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// The normal's three channels, and the curvature.
std::vector<Value> fit_windows(const Vector3& point, i64 radius, const NormalsOptions& options) {
  const std::vector<Value> s = box_statistics(point, {radius, radius, 0});
  const PlaneFit fit = fit_plane({s[4], s[5], s[6], s[7], s[8], s[9]});
  const Value exists = all_finite(point) && s[0] >= 3.0 && fit.spans_plane;

  Vector3 sight;
  for (std::size_t i = 0; i < 3; ++i) sight.at(i) = options.viewpoint.at(i) - convert(point.at(i), DType::F64);
  const Value sign = choose(dot_product(fit.direction, sight) < 0.0, -1.0, 1.0);
  const Value scale = keep_if(exists, sign / sqrt(dot_product(fit.direction, fit.direction)), NAN);

  std::vector<Value> channels;
  // Adding zero turns -0 into 0.
  for (const Value& part : fit.direction) channels.push_back(convert(part * scale + 0.0, DType::F32));
  if (options.curvature) channels.push_back(convert(keep_if(exists, fit.curvature, NAN), DType::F32));
  return channels;
}

/// Whether the bool `plane` holds anywhere from `first` to `last` pixels away on x and y.
Value any_within(Value plane, const std::array<i64, 2>& first, const std::array<i64, 2>& last) {
  plane = stored(plane);
  Value any = plane;
  for (i64 y = first[1]; y <= last[1]; ++y) {
    for (i64 x = first[0]; x <= last[0]; ++x) any = any || shift(plane, {{x, y, 0}, {}}, plane.shape());
  }
  return any;
}

/// Whether the window of radius 1 holds two adjacent points with a jump in depth between them.
Value holds_jump(const Vector3& point, f64 limit) {
  const Value depth = stored(keep_if(all_finite(point), as_float(point[2]), NAN));
  const auto jumps_to = [&](i64 x, i64 y) {
    const Value here = convert(depth, DType::F64);
    const Value next = convert(shift(depth, {{x, y, 0}, {}}, depth.shape()), DType::F64);
    return abs(here - next) > limit * min(abs(here), abs(next));
  };
  return any_within(jumps_to(1, 0), {-1, -1}, {0, 1}) || any_within(jumps_to(0, 1), {-1, -1}, {1, 0});
}

/// Fits every radius in turn, and keeps for each pixel the last whose window holds no jump.
std::vector<Value> fit_within_edges(const Vector3& point, const NormalsOptions& options) {
  const i64 radius = std::min(options.radius, std::max(point[0].shape().width, point[0].shape().height) - 1);
  Value blocked = holds_jump(point, *options.edge);
  std::vector<Value> kept(options.curvature ? 4 : 3, constant(blocked.graph(), NAN, DType::F32));
  for (i64 reach = 1; reach <= radius; ++reach) {
    const std::vector<Value> fitted = fit_windows(point, reach, options);
    for (std::size_t i = 0; i < kept.size(); ++i) {
      kept[i] = stored(apply(Op::Choose, {stored(blocked), kept[i], stored(fitted[i])}));
    }
    blocked = any_within(blocked, {-1, -1}, {1, 1});
  }
  return kept;
}

}  // namespace

Channels normals(const Channels& image, const NormalsOptions& options) {
  check_options(options);
  const Vector3 point = points_of(image, options);
  Channels result{options.edge ? fit_within_edges(point, options) : fit_windows(point, options.radius, options),
                  {"X", "Y", "Z"},
                  image.source,
                  image.geometry,
                  std::nullopt};
  if (options.curvature) result.names.emplace_back("curvature");
  for (const char* name : {"X", "Y", "Z"}) result.meaning.channels[name].is_normal = true;
  if (!options.points) return result;

  const DType type = options.exact_points ? DType::F64 : DType::F32;
  const Channels points{{point.begin(), point.end()}, {"P.X", "P.Y", "P.Z"}, image.source, {}, std::nullopt};
  // Those of a depth map are in no file, so rounding them moves nothing.
  if (image.size() > 1 && !holds(type, image.type())) narrow(points, type, Narrowing::Imposed, kExactPointsRemedy);
  for (Value& value : result.values) value = convert(value, type);
  for (const Value& part : point) result.values.push_back(keep_if(all_finite(point), convert(part, type), NAN));
  result.names.insert(result.names.end(), points.names.begin(), points.names.end());
  return result;
}

}  // namespace sumac
