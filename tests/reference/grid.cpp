#include "reference/grid.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace sumac::test {
namespace {

template <class T>
T to_sample(Real value) {
  if constexpr (std::is_same_v<T, f16>)
    return to_half(static_cast<f32>(value));
  else
    return static_cast<T>(value);
}

template <class T>
Real to_real(T sample) {
  if constexpr (std::is_same_v<T, f16>)
    return from_half(sample);
  else
    return static_cast<Real>(sample);
}

}  // namespace

Triple position_of(i64 index, const Shape& shape) {
  return {index % shape.width, index / shape.width % shape.height, index / shape.width / shape.height};
}

Grid Grid::make(const Shape& shape, DType type, const std::function<Real(const Triple&)>& sample) {
  Grid grid{shape, type, std::vector<Real>(shape.pixels())};
  with_type(type, [&]<class T>(T) {
    for (i64 i = 0; i < shape.pixels(); ++i) grid.samples[i] = to_real(to_sample<T>(sample(position_of(i, shape))));
  });
  return grid;
}

Grid Grid::parse(DType type, const std::string& rows) {
  std::string words = rows;
  std::ranges::replace(words, ';', ' ');
  std::istringstream stream(words);
  std::vector<Real> numbers;
  for (std::string word; stream >> word;) numbers.push_back(std::stold(word));
  const i64 height = std::ranges::count(rows, ';') + 1;
  std::size_t next = 0;
  return make({static_cast<i64>(numbers.size()) / height, height}, type,
              [&](const Triple&) { return numbers[next++]; });
}

Grid Grid::from_buffer(const Shape& shape, DType type, const Buffer& buffer) {
  Grid grid{shape, type, std::vector<Real>(shape.pixels())};
  with_type(type == DType::Bool ? DType::U8 : type, [&]<class T>(T) {
    std::transform(buffer.as<T>(), buffer.as<T>() + shape.pixels(), grid.samples.begin(), to_real<T>);
  });
  return grid;
}

bool Grid::contains(const Triple& at) const {
  return at[0] >= 0 && at[0] < shape.width && at[1] >= 0 && at[1] < shape.height && at[2] >= 0 && at[2] < shape.depth;
}

Buffer Grid::to_buffer() const {
  Buffer buffer = Buffer::allocate(samples.size() * size_of(type));
  with_type(type, [&]<class T>(T) { std::ranges::transform(samples, buffer.as<T>(), to_sample<T>); });
  return buffer;
}

Grid random_grid(std::mt19937_64& random, const Shape& shape, DType type, f64 missing) {
  std::normal_distribution<f64> normal;
  std::bernoulli_distribution is_missing(missing);
  return Grid::make(shape, type, [&](const Triple&) -> Real {
    if (type == DType::Bool) return random() % 2;
    if (is_integer(type)) return lowest_of(type) + static_cast<Real>(random() >> (64 - 8 * size_of(type)));
    if (is_missing(random)) return std::array{NAN, NAN, INFINITY, -INFINITY}.at(random() % 4);
    return normal(random);
  });
}

std::vector<Shape> awkward_shapes() {
  return {{1, 1},  {1, 70},  {70, 1},   {2, 3},     {31, 33},  {32, 32},
          {33, 5}, {64, 65}, {129, 67}, {256, 130}, {1025, 9}, {7, 1030}};
}

std::vector<Shape> awkward_volumes() {
  return {{1, 1, 5}, {3, 3, 3}, {33, 2, 4}, {5, 1, 70}, {64, 19, 11}, {67, 35, 6}};
}

}  // namespace sumac::test
