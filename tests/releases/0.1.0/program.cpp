// Uses every function and option of the header, on the device that its argument names, and prints the results.
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <sumac/sumac.hpp>

namespace {

using namespace sumac;

// The layouts, with 64-bit libstdc++. Binding every member finds a new one even if it fits in the padding.
#define SIZE(T, size, ...)            \
  static_assert(sizeof(T) == (size)); \
  [[maybe_unused]] void bind(const T& whole) { [[maybe_unused]] const auto& [__VA_ARGS__] = whole; }
#define AT(T, member, offset, size) \
  static_assert(offsetof(T, member) == (offset) && sizeof(decltype(T::member)) == (size));

// clang-format off
SIZE(Shape, 32, a, b, c, d) AT(Shape, width, 0, 8) AT(Shape, height, 8, 8) AT(Shape, depth, 16, 8) AT(Shape, channels, 24, 8)
SIZE(Device, 8, a) AT(Device, gpu, 0, 8)
SIZE(Array, 64, a, b, c, d) AT(Array, name, 0, 32) AT(Array, type, 32, 4) AT(Array, size, 40, 8) AT(Array, data, 48, 16)
SIZE(List, 24, a) AT(List, columns, 0, 24)
SIZE(CalcOptions, 12, a, b) AT(CalcOptions, connectivity, 0, 8) AT(CalcOptions, periodic, 8, 3)
SIZE(Radius, 24, a, b, c) AT(Radius, x, 0, 8) AT(Radius, y, 8, 8) AT(Radius, z, 16, 8)
SIZE(SatOptions, 12, a, b) AT(SatOptions, pad, 0, 1) AT(SatOptions, type, 4, 8)
SIZE(MomentsOptions, 48, a, b, c) AT(MomentsOptions, pad, 0, 1) AT(MomentsOptions, origin, 8, 24)
AT(MomentsOptions, radius, 32, 16)
SIZE(ScanOptions, 32, a, b, c, d, e, f) AT(ScanOptions, op, 0, 4) AT(ScanOptions, axis, 4, 4) AT(ScanOptions, init, 8, 16)
AT(ScanOptions, exclusive, 24, 1) AT(ScanOptions, reverse, 25, 1) AT(ScanOptions, last, 26, 1)
SIZE(NormalsOptions, 112, a, b, c, d, e, f, g) AT(NormalsOptions, radius, 0, 8) AT(NormalsOptions, intrinsics, 8, 40)
AT(NormalsOptions, depth_scale, 48, 16) AT(NormalsOptions, viewpoint, 64, 24) AT(NormalsOptions, edge, 88, 16)
AT(NormalsOptions, curvature, 104, 1) AT(NormalsOptions, points, 105, 1)
SIZE(Emit, 48, a, b) AT(Emit, name, 0, 32) AT(Emit, value, 32, 16)
SIZE(SplitOptions, 64, a, b, c, d) AT(SplitOptions, op, 0, 4) AT(SplitOptions, where, 8, 24) AT(SplitOptions, emits, 32, 24)
AT(SplitOptions, rest, 56, 1)
SIZE(Split, 48, a, b) AT(Split, extremes, 0, 24) AT(Split, rest, 24, 24)
    // clang-format on
    static_assert(sizeof(Image) == 16 && sizeof(Expression) == 16);

template <class Enum>
constexpr bool count_from_zero(std::initializer_list<Enum> values) {
  int next = 0;
  for (const Enum value : values) {
    if (static_cast<int>(value) != next++) return false;
  }
  return true;
}

constexpr auto kTypes = {Type::Bool, Type::U8,  Type::U16, Type::U32, Type::U64, Type::I8,
                         Type::I16,  Type::I32, Type::I64, Type::F16, Type::F32, Type::F64};
static_assert(count_from_zero(kTypes));
static_assert(count_from_zero({Op::Sum, Op::Min, Op::Max}) && count_from_zero({Axis::X, Axis::Y, Axis::Z, Axis::Flat}));
static_assert(type_of<const bool>() == Type::Bool && type_of<std::uint16_t>() == Type::U16 &&
              type_of<std::int64_t>() == Type::I64 && type_of<float>() == Type::F32);
static_assert(Device::cuda().gpu == 0 && Device::cuda(1) != Device::cpu() && Shape{} == Shape{1, 1, 1, 1});

template <class T>
void print_as(const Array& array) {
  if (array.type != type_of<T>()) return;
  std::cout << std::setprecision(std::is_same_v<T, float> ? 9 : 17);
  // Adding 0 drops the sign of a zero, which means no more than that of a NaN.
  for (const T sample : array.as<T>()) std::cout << ' ' << (std::isnan(sample) ? NAN : sample + 0.0);
}

template <class... T>
void print_as_one_of(const Array& array) {
  const std::array names = {"bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "f32", "f64"};
  std::cout << " | " << array.name << ' ' << names.at(static_cast<std::size_t>(array.type)) << ':';
  (print_as<T>(array), ...);
}

void print(const Array& array) {
  print_as_one_of<bool, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, std::int8_t, std::int16_t,
                  std::int32_t, std::int64_t, float, double>(array);
}

void print(const char* title, const Expression& expression) {
  const Image image = evaluate(evaluate(expression), Device::cpu());
  const Shape shape = image.shape();
  std::cout << title << ' ' << shape.width << 'x' << shape.height << 'x' << shape.depth;
  for (std::int64_t i = 0; i < shape.channels; ++i) print(image.channel(i));
  std::cout << '\n';
}

void print(const char* title, const List& list) {
  std::cout << title << ' ' << list.rows();
  for (const Array& column : list.columns) print(list[column.name]);
  std::cout << '\n';
}

void print_failure(const char* title, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error&) {
    std::cout << title << " throws\n";
  }
}

void use_memory(Device device) {
  const std::vector<std::int16_t> input = {1, -2, 3, 4};
  std::vector<float> output(4);
  const Image whole = wrap(output.data(), {2, 1, 1, 2});
  const Image moved = evaluate(wrap(input.data(), {2, 1, 1, 2}), device);
  evaluate_into(moved / 2, whole);
  evaluate_into(whole + 1, whole);
  std::cout << "evaluate_into " << output[0] << ' ' << output[1] << ' ' << output[2] << ' ' << output[3] << '\n';
  std::cout << "device " << (moved.device() == device) << (evaluate(-moved).device() == device)
            << (whole.device() == Device::cpu()) << '\n';
  const Array plane = moved.channel();
  print("wrap", wrap(plane.data.get(), plane.type, {2}, device, false) * 2);
  print_failure("writing to const", [&] { evaluate_into(moved, wrap(input.data(), moved.shape())); });
  print_failure("another type", [&] { plane.as<float>(); });
}

void use_all(Device device) {
  const auto open = [&](const char* name) { return evaluate(load(name), device); };
  const Image a = open("grey.png"), b = open("labels.png"), volume = open("volume.nrrd"), depth = open("depth.png");

  print("load", open("rgb.png"));
  print("arithmetic", calc("[a, b, c, d, e, f]", {-a, a + b, a - 1.5, a * b, b / a, a % 3}));
  print("comparisons", calc("[a, b, c, d, e, f]", {a < 3, a > 3, a <= 3, a >= 3, a == 3, a != 3}));
  print("logic", calc("[a, b, c]", {!b, a > 3 && b, a > 3 || b}));
  print("calc", calc("sum(around(a))", {a}, {.connectivity = 4, .periodic = {true, false, false}}));
  for (const Type type : kTypes) print("convert", convert(calc("a * 40 - 50.5", {a}), type));
  print("boxsum", boxsum(volume, 1));
  print("boxmin", boxmin(volume, {1, 0}));
  print("boxmax", boxmax(volume, {0, 0, 1}));
  print("sat", sat(a));
  print("sat", sat(a, {.pad = true, .type = Type::U32}));
  print("moments", moments(b));
  print("moments", moments(a, {.pad = true, .origin = {4}}));
  print("scan", scan(a));
  print("scan", scan(a, {.op = Op::Min, .axis = Axis::Y, .init = 4, .exclusive = true}));
  print("scan", scan(a, {.axis = Axis::Flat, .reverse = true}));
  print("scan", scan(volume, {.op = Op::Max, .axis = Axis::Z, .last = true}));
  print("mask", mask(volume > 5));
  print("mask", mask(a > 5, {{"value", a}, {"half", b / 2}}));
  const Split least = split(b, a);
  print("split", least.extremes);
  std::cout << "rest " << least.rest.rows() << '\n';
  const Split most = split(b, a, {.op = Op::Max, .where = a < 9, .emits = {{"negated", -a}}, .rest = true});
  print("split", most.extremes);
  print("rest", most.rest);
  save(sat(a, {.pad = true}), "saved.tif");
  save(most.extremes, "saved.csv");
  use_memory(device);

  bool warned = false;
  on_warning([&](const std::string& message) { warned = !message.empty(); });
  save(-a, "saturated.png");
  on_warning({});
  std::cout << "warned " << warned << '\n';
  print_failure("a missing file", [] { load("absent.png"); });
  print_failure("a wrong expression", [&] { evaluate(calc("a +", {a})); });
  print_failure("two sizes", [&] { evaluate(a + depth); });
  print_failure("a missing column", [&] { least.extremes["absent"]; });

  std::cout << "inexact\n";
  print("windows", calc("[a, b, c, d]", {boxmean(a, 1), boxvar(a, 1), boxstd(a, 1), boxcov(a, b, 1)}));
  print("moments", moments(a, {.radius = 1}));
  print("normals", normals(open("points.exr")));
  print("normals", normals(depth, {.radius = 2,
                                   .intrinsics = {{50, 60, 2, 1.5}},
                                   .depth_scale = 1000,
                                   .viewpoint = {0, 0, 9},
                                   .edge = 0.2,
                                   .curvature = true,
                                   .points = true}));
}

}  // namespace

int main(int argc, char** argv) {
  use_all(argc > 1 && std::string(argv[1]) == "cuda" ? Device::cuda() : Device::cpu());
}
