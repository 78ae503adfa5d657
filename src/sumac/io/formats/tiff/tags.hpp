// What the TIFF reader and writer share.
#pragma once

#include <array>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// ImageJ reads no spacing without a unit, so this stands for an unknown one.
inline constexpr const char* kNoImagejUnit = "unit";

struct NumbersTag {
  u32 tag;
  std::vector<f64> Georeference::* field;
};

inline constexpr std::array<NumbersTag, 4> kGeoNumberTags = {{{33550, &Georeference::pixel_scale},
                                                              {33922, &Georeference::tie_points},
                                                              {34264, &Georeference::transformation},
                                                              {34736, &Georeference::key_numbers}}};
inline constexpr u32 kGeoKeysTag = 34735;
inline constexpr u32 kGeoTextTag = 34737;

/// Tells libtiff of GeoTIFF's and GDAL's tags. Call before opening a handle.
void register_geo_tags();

}  // namespace sumac::io
