#include "sumac/view/survey.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace sumac::view {

Survey::Survey(const ImageInfo& source, Band layers, i64 most)
    : source_(source.shape), layers_(layers), step_(1 + source_.pixels_in(layers).count / most), taken_{source, {}} {
  while (std::gcd(step_, source_.width) != 1) ++step_;
  taken_.info.shape = {divide_up(source_.pixels_in(layers).count, step_)};
}

void Survey::add(Band layers, std::span<const Buffer> planes) {
  if (taken_.planes.empty()) taken_ = Image::allocate(taken_.info);
  const Band own = source_.pixels_in(layers_);
  const Band given = source_.pixels_in(layers);
  const i64 first = divide_up(std::max<i64>(given.first - own.first, 0), step_);
  const i64 end = divide_up(std::clamp<i64>(given.end() - own.first, 0, own.count), step_);
  const std::size_t size = size_of(taken_.info.dtype);
  for (std::size_t channel = 0; channel < planes.size(); ++channel) {
    for (i64 i = first; i < end; ++i) {
      std::memcpy(taken_.planes[channel].data() + i * size,
                  planes[channel].data() + (own.first + i * step_ - given.first) * size, size);
    }
  }
}

}  // namespace sumac::view
