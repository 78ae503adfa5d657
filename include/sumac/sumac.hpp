// Summed-area tables, moments, arithmetic and compaction on images and volumes, on the CPU or a CUDA GPU.
// Each function and option means what its namesake does in the sumac program.
// Failures throw std::runtime_error, or std::bad_alloc.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace sumac::v1 {

// Data

enum class Type { Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64 };

template <class T>
constexpr Type type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double));
  if (std::is_same_v<std::remove_cv_t<T>, bool>) return Type::Bool;
  const int doublings = std::countr_zero(sizeof(T));
  if (std::is_floating_point_v<T>) return static_cast<Type>(static_cast<int>(Type::F16) + doublings - 1);
  return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::I8 : Type::U8) + doublings);
}

struct Shape {
  std::int64_t width = 1;
  std::int64_t height = 1;
  std::int64_t depth = 1;
  std::int64_t channels = 1;

  bool operator==(const Shape&) const = default;
};

struct Device {
  /// CUDA's number for it; none for the CPU.
  std::optional<int> gpu = {};

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int number = 0) { return {number}; }
  bool operator==(const Device&) const = default;
};

/// A channel of an image, in raster order, or a column of a list.
struct Array {
  std::string name;
  Type type = Type::F32;
  std::size_t size = 0;
  std::shared_ptr<const void> data;

  template <class T>
  std::span<const T> as() const {
    if (type_of<T>() != type) throw std::runtime_error("'" + name + "' holds another type; see Array::type");
    return {static_cast<const T*>(data.get()), size};
  }
};

/// Columns of one length, in host memory.
struct List {
  std::vector<Array> columns;

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().size; }
  const Array& operator[](const std::string& name) const;
};

struct Term;

/// Samples in one device's memory. Copies share them.
class Image {
 public:
  Shape shape() const;
  Device device() const;
  Array channel(std::size_t index = 0) const;

 private:
  friend Term;
  Image() = default;
  std::shared_ptr<const Term> term_;
};

/// Work that is not yet done. It keeps its images alive, and reads them when it is evaluated.
class Expression {
 public:
  Expression(const Image& image);
  Expression(double number);

 private:
  friend Term;
  Expression() = default;
  std::shared_ptr<const Term> term_;
};

/// Without `z` and `depth`, it takes every slice.
struct Crop {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 1;
  std::int64_t height = 1;
  std::int64_t z = 0;
  std::optional<std::int64_t> depth = {};
};

struct LoadOptions {
  /// Names, layers or numbers, separated by commas.
  std::string channels = {};
  std::string part = {};
  std::string axes = {};
  /// A number, or "none".
  std::string nodata = {};
  std::optional<Crop> crop = {};
};

Image load(const std::filesystem::path& path);
Image load(const std::filesystem::path& path, const LoadOptions& options);
/// The extension gives the format.
void save(const Expression& image, const std::filesystem::path& path);
void save(const List& list, const std::filesystem::path& path);

/// The caller's own memory, without a copy: whole channels one after another, x fastest, with no gaps.
Image wrap(const void* samples, Type type, Shape shape, Device device, bool writable);
template <class T>
Image wrap(T* samples, Shape shape, Device device = Device::cpu()) {
  return wrap(samples, type_of<T>(), shape, device, !std::is_const_v<T>);
}

/// The samples, not bytes, from one pixel to the next on each axis, and from one channel to the next. They may be
/// negative, and for an input zero.
struct Strides {
  constexpr Strides(std::int64_t sx, std::int64_t sy, std::int64_t sz, std::int64_t sc)
      : x(sx), y(sy), z(sz), channel(sc) {}

  /// Whole pixels one after another, as in RGBRGB.
  static constexpr Strides interleaved(const Shape& shape) {
    return {shape.channels, shape.channels * shape.width, shape.channels * shape.width * shape.height, 1};
  }

  std::int64_t x, y, z, channel;
};

/// The same for samples that lie any way. `samples` is the first channel of the first pixel.
Image wrap(const void* samples, Type type, Shape shape, Strides strides, Device device, bool writable);
template <class T>
Image wrap(T* samples, Shape shape, Strides strides, Device device = Device::cpu()) {
  return wrap(samples, type_of<T>(), shape, strides, device, !std::is_const_v<T>);
}

/// Works on `device`, and leaves the result there. By default that is the first GPU that holds an input, or the CPU.
Image evaluate(const Expression& expression, std::optional<Device> device = {});
/// Writes to memory that wrap() was given, converting to its type. It may be an input too.
void evaluate_into(const Expression& expression, const Image& output);

/// A cudaStream_t of the output's GPU.
struct Stream {
  constexpr explicit Stream(void* cuda_stream) : handle(cuda_stream) {}

  void* handle;
};

/// Queues the work on your stream, and gives no warnings. It waits only if the samples could make it fail. All the
/// images must be on that GPU, and stay alive until the stream has done the work.
void evaluate_into(const Expression& expression, const Image& output, Stream stream);

/// Warnings go to `handler` from now on; without one, to stderr.
void on_warning(std::function<void(const std::string&)> handler);

// Arithmetic

struct CalcOptions {
  std::optional<int> connectivity = {};
  /// For x, y and z.
  std::array<bool, 3> periodic = {};
};

/// The whole expression language. The operands are a, b, c and so on.
Expression calc(const std::string& text, const std::vector<Expression>& operands, const CalcOptions& options = {});
Expression convert(const Expression& image, Type type);

inline Expression operator-(const Expression& a) { return calc("-a", {a}); }
inline Expression operator!(const Expression& a) { return calc("!a", {a}); }
inline Expression operator+(const Expression& a, const Expression& b) { return calc("a + b", {a, b}); }
inline Expression operator-(const Expression& a, const Expression& b) { return calc("a - b", {a, b}); }
inline Expression operator*(const Expression& a, const Expression& b) { return calc("a * b", {a, b}); }
inline Expression operator/(const Expression& a, const Expression& b) { return calc("a / b", {a, b}); }
inline Expression operator%(const Expression& a, const Expression& b) { return calc("a % b", {a, b}); }
inline Expression operator<(const Expression& a, const Expression& b) { return calc("a < b", {a, b}); }
inline Expression operator>(const Expression& a, const Expression& b) { return calc("a > b", {a, b}); }
inline Expression operator<=(const Expression& a, const Expression& b) { return calc("a <= b", {a, b}); }
inline Expression operator>=(const Expression& a, const Expression& b) { return calc("a >= b", {a, b}); }
inline Expression operator==(const Expression& a, const Expression& b) { return calc("a == b", {a, b}); }
inline Expression operator!=(const Expression& a, const Expression& b) { return calc("a != b", {a, b}); }
inline Expression operator&&(const Expression& a, const Expression& b) { return calc("a && b", {a, b}); }
inline Expression operator||(const Expression& a, const Expression& b) { return calc("a || b", {a, b}); }

// Windows

struct Radius {
  Radius(std::int64_t all) : x(all), y(all), z(all) {}
  Radius(std::int64_t rx, std::int64_t ry, std::int64_t rz = 0) : x(rx), y(ry), z(rz) {}

  std::int64_t x, y, z;
};

Expression boxsum(const Expression& image, Radius radius);
Expression boxmean(const Expression& image, Radius radius);
Expression boxvar(const Expression& image, Radius radius);
Expression boxstd(const Expression& image, Radius radius);
Expression boxmin(const Expression& image, Radius radius);
Expression boxmax(const Expression& image, Radius radius);
Expression boxcov(const Expression& first, const Expression& second, Radius radius);
/// Of a window's n samples that are not NaN, that of rank floor(n * percent / 100), in the image's own type.
Expression boxpercentile(const Expression& image, double percent, Radius radius);
inline Expression boxmedian(const Expression& image, Radius radius) { return boxpercentile(image, 50, radius); }
Expression gauss(const Expression& image, double sigma_x, double sigma_y, double sigma_z = 0);
inline Expression gauss(const Expression& image, double sigma) { return gauss(image, sigma, sigma, sigma); }

// Objects and ranks

/// Connected objects, numbered from 1. The options give the connectivity and the periodic edges.
Expression label(const Expression& image, const CalcOptions& options = {});
inline Expression fillholes(const Expression& mask) { return calc("fillholes(a)", {mask}); }

/// From one pixel to the next, on each axis.
struct Spacing {
  double x = 1, y = 1, z = 1;
};

/// The Euclidean distance to the nearest pixel where the mask is false.
Expression distance(const Expression& mask, Spacing spacing = {});
/// The key of the nearest pixel whose key is not 0 or NaN.
Expression nearest(const Expression& keys, Spacing spacing = {});
/// Floods the heights upwards from the seeds' labels, within the mask if there is one.
Expression watershed(const Expression& heights, const Expression& seeds, const std::optional<Expression>& mask = {},
                     const CalcOptions& options = {});

/// At each pixel, that figure for the pixels with its key.
inline Expression keycount(const Expression& key) { return calc("keycount(a)", {key}); }
inline Expression keysum(const Expression& image, const Expression& key) { return calc("keysum(a, b)", {image, key}); }
inline Expression keymean(const Expression& image, const Expression& key) {
  return calc("keymean(a, b)", {image, key});
}
inline Expression keystd(const Expression& image, const Expression& key) { return calc("keystd(a, b)", {image, key}); }
inline Expression keymin(const Expression& image, const Expression& key) { return calc("keymin(a, b)", {image, key}); }
inline Expression keymax(const Expression& image, const Expression& key) { return calc("keymax(a, b)", {image, key}); }
inline Expression keymedian(const Expression& image, const Expression& key) {
  return calc("keymedian(a, b)", {image, key});
}

/// One number for each channel.
inline Expression percentile(const Expression& image, double percent) {
  return calc("percentile(a, b)", {image, percent});
}
inline Expression median(const Expression& image) { return percentile(image, 50); }
inline Expression otsu(const Expression& image) { return calc("otsu(a)", {image}); }

// Tables, scans and normals

struct SatOptions {
  bool pad = false;
  std::optional<Type> type = {};
};
Expression sat(const Expression& image, const SatOptions& options = {});

struct MomentsOptions {
  bool pad = false;
  std::vector<double> origin = {};
  /// Gives each window's count, means and covariances instead of the table.
  std::optional<std::int64_t> radius = {};
};
Expression moments(const Expression& image, const MomentsOptions& options = {});

/// The last three need ScanOptions::last.
enum class Op { Sum, Min, Max, Mean, Std, Median };
enum class Axis { X, Y, Z, Flat };

struct ScanOptions {
  Op op = Op::Sum;
  Axis axis = Axis::X;
  std::optional<double> init = {};
  bool exclusive = false;
  bool reverse = false;
  bool last = false;
};
Expression scan(const Expression& image, const ScanOptions& options = {});
/// Of each line along the axis.
Expression percentile(const Expression& image, double percent, Axis axis);

struct NormalsOptions {
  std::int64_t radius = 3;
  /// fx, fy, cx, cy.
  std::optional<std::array<double, 4>> intrinsics = {};
  std::optional<double> depth_scale = {};
  std::array<double, 3> viewpoint = {};
  std::optional<double> edge = {};
  bool curvature = false;
  bool points = false;
};
Expression normals(const Expression& image, const NormalsOptions& options = {});

// Lists. These do their work at once, where evaluate() would.

/// One more column, or one for each channel.
struct Emit {
  std::string name;
  Expression value;
};

/// The columns x, y, (z,) then the emitted ones.
List mask(const Expression& predicate, const std::vector<Emit>& emits = {});

struct SplitOptions {
  /// Min or Max.
  Op op = Op::Min;
  std::optional<Expression> where = {};
  std::vector<Emit> emits = {};
  /// Whether to list the other pixels too.
  bool rest = false;
};

/// The columns key, x, y, (z,) value, then the emitted ones.
struct Split {
  List extremes;
  List rest;
};
Split split(const Expression& key, const Expression& value, const SplitOptions& options = {});

/// A name in `by` or `of` may be empty.
struct StatsOptions {
  std::optional<Expression> objects = {};
  std::vector<Emit> by = {};
  /// By default, the image.
  std::vector<Emit> of = {};
  std::optional<Expression> where = {};
  std::optional<Expression> weight = {};
  /// Such as "median,shape".
  std::string with = {};
  /// A test on the columns, such as "n >= 20".
  std::string having = {};
  bool physical = false;
  /// For labelling the objects.
  CalcOptions neighbours = {};
};

/// A row for each key: key, n, the centroid, the box, valid, sum, mean, std, min and max, then those asked for.
List stats(const Expression& image, const StatsOptions& options = {});

}  // namespace sumac::v1
#pragma GCC visibility pop

// The library's own sources have other types of these names.
#ifndef SUMAC_BUILDING_LIBRARY
namespace sumac {
using namespace v1;
}
#endif
