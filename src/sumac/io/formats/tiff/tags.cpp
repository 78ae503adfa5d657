#include "sumac/io/formats/tiff/tags.hpp"

#include <mutex>
#include <string>

namespace sumac::io {
namespace {

/// libtiff must be told of the tags that it lacks anew for each page.
void declare_tags(TIFF* tiff) {
  static const std::vector<TIFFFieldInfo> tags = [] {
    static std::string name = "an extension";
    const auto declare = [](u32 tag, TIFFDataType type) {
      const bool counted = type != TIFF_ASCII;
      const short count = counted ? TIFF_VARIABLE2 : TIFF_VARIABLE;
      return TIFFFieldInfo{tag, count, count, type, FIELD_CUSTOM, 1, static_cast<u8>(counted), name.data()};
    };
    std::vector all = {declare(kGeoKeysTag, TIFF_SHORT),
                       declare(kGeoTextTag, TIFF_ASCII),
                       declare(TIFFTAG_GDAL_NODATA, TIFF_ASCII),
                       declare(TIFFTAG_GDAL_METADATA, TIFF_ASCII),
                       declare(TIFFTAG_RPCCOEFFICIENT, TIFF_DOUBLE),
                       declare(kImagejSizesTag, TIFF_LONG),
                       declare(kImagejBlocksTag, TIFF_BYTE),
                       declare(kStandInForColourMap, TIFF_SHORT)};
    for (const NumbersTag& numbers : kGeoNumberTags) all.push_back(declare(numbers.tag, TIFF_DOUBLE));
    return all;
  }();
  TIFFMergeFieldInfo(tiff, tags.data(), tags.size());
}

}  // namespace

void register_tags() {
  static std::once_flag once;
  std::call_once(once, TIFFSetTagExtender, declare_tags);
}

}  // namespace sumac::io
