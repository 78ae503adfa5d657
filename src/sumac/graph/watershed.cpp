#include "sumac/graph/watershed.hpp"

#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/cores.hpp"
#include "sumac/graph/ordinals.hpp"

namespace sumac {

Value watershed(Value heights, Value seeds, Value mask, const Neighbourhood& neighbourhood, const std::string& source) {
  const Shape shape = heights.shape();
  if (static_cast<f64>(shape.pixels()) >= highest_of(DType::U32))
    throw Error("watershed takes under 2^32 pixels, but the image is {}; take a part with --crop", to_string(shape));
  seeds = stored(seeds);
  if (!seeds.range().whole) {
    forbid(truth(seeds) && (not_equal(seeds, floor(seeds)) || !is_finite(seeds)),
           fmt::format("{}: a seed of watershed is not a whole number; seeds are labels, as label() gives", source));
  }
  mask = stored(truth(mask) && !is_nan(heights));
  const Value codes = Ordinals(heights, true, DType::U32).codes();
  const std::array planes{stored(keep_if(mask, codes, highest_of(codes.type()))), stored(truth(seeds))};
  const Value ends = result_of(add_core({method::Flood{neighbourhood, codes.type()}, {}, 2}, planes), DType::U32);
  const Value found = gather(seeds, convert(ends, DType::I64), {shape.layers(), shape.layers()});
  const Value labels = keep_if(seeds.range().finite ? mask : mask && truth(found), found, 0);
  return seeds.is_labels() ? as_labels(labels) : labels;
}

}  // namespace sumac
