// What the TIFF reader and writer share.
#pragma once

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "sumac/core/image.hpp"

namespace sumac::io {

/// The format of TIFF's attributes, whichever kind of TIFF they come from.
inline constexpr const char* kTiff = "TIFF";
// The names of some.
inline constexpr const char* kMinIsWhite = "min-is-white";
inline constexpr const char* kSlicesAreTimes = "slices are times";
inline constexpr const char* kFreeDescription = "description";

inline bool has_attribute(const Meaning& meaning, std::string_view name) {
  return find_attribute(meaning.attributes, kTiff, name).has_value();
}

/// A tag that is copied as it is, in an attribute of this name. Its numbers are little-endian there.
struct CarriedTag {
  const char* name;
  u32 tag;
  TIFFDataType type;
  Change undone_by = {};
};

inline constexpr std::array<CarriedTag, 13> kCarriedTags = {
    {{"Artist", TIFFTAG_ARTIST, TIFF_ASCII},
     {"Copyright", TIFFTAG_COPYRIGHT, TIFF_ASCII},
     {"DateTime", TIFFTAG_DATETIME, TIFF_ASCII, {.samples = true}},
     {"DocumentName", TIFFTAG_DOCUMENTNAME, TIFF_ASCII},
     {"HostComputer", TIFFTAG_HOSTCOMPUTER, TIFF_ASCII, {.samples = true}},
     {"Make", TIFFTAG_MAKE, TIFF_ASCII},
     {"Model", TIFFTAG_MODEL, TIFF_ASCII},
     {"PageName", TIFFTAG_PAGENAME, TIFF_ASCII},
     {"ICC", TIFFTAG_ICCPROFILE, TIFF_UNDEFINED},
     {"XMP", TIFFTAG_XMLPACKET, TIFF_BYTE, kAnyChange},
     {"RPC", TIFFTAG_RPCCOEFFICIENT, TIFF_DOUBLE, {.extent = true}},
     {"WhitePoint", TIFFTAG_WHITEPOINT, TIFF_RATIONAL, {.channels = true}},
     {"PrimaryChromaticities", TIFFTAG_PRIMARYCHROMATICITIES, TIFF_RATIONAL, {.channels = true}}}};

inline constexpr u32 kImagejSizesTag = 50838;
inline constexpr u32 kImagejBlocksTag = 50839;
/// A tag that no standard uses, and that sorts as ColorMap does among those that are written.
inline constexpr u32 kStandInForColourMap = 331;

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

/// Changes the byte order of numbers of `size` bytes.
inline void reverse_each(std::string& numbers, std::size_t size) {
  for (std::size_t at = 0; at + size <= numbers.size(); at += size) std::reverse(&numbers[at], &numbers[at + size]);
}

/// Tells libtiff of GeoTIFF's, GDAL's and ImageJ's tags. Call before opening a handle.
void register_tags();

}  // namespace sumac::io
