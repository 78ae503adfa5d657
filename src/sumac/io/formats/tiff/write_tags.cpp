#include "sumac/io/formats/tiff/write_tags.hpp"

#include <algorithm>
#include <cmath>

#include "sumac/io/bytes.hpp"
#include "sumac/io/formats/tiff/gdal.hpp"
#include "sumac/io/formats/tiff/imagej.hpp"
#include "sumac/io/formats/tiff/ome.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Sets the tags for resolution, orientation and georeference, and takes those out of `geometry`.
void take_geometry(TIFF* tiff, Geometry& geometry) {
  if (const std::optional<Resolution> resolution = std::exchange(geometry.resolution, {})) {
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, resolution->x);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, resolution->y);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, static_cast<int>(resolution->unit));
  }
  if (const std::optional<int> orientation = std::exchange(geometry.orientation, {}))
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, *orientation);
  const Georeference place = std::exchange(geometry.georeference, {});
  for (const auto& [tag, member] : kGeoNumberTags) {
    if (!(place.*member).empty())
      TIFFSetField(tiff, tag, static_cast<u32>((place.*member).size()), (place.*member).data());
  }
  std::vector<u16> keys(place.keys.size());
  std::ranges::transform(place.keys, keys.begin(),
                         [](f64 key) { return key >= 0 && key <= 0xffff ? static_cast<u16>(key) : u16{0}; });
  if (!keys.empty()) TIFFSetField(tiff, kGeoKeysTag, static_cast<u32>(keys.size()), keys.data());
  if (!place.key_text.empty()) TIFFSetField(tiff, kGeoTextTag, place.key_text.c_str());
}

bool starts_with_colours(const ImageInfo& info) {
  const auto is_called = [&](std::size_t channel, const std::string& colour) {
    const std::string name = lower_case(info.channels[channel]);
    return name == colour || name == colour.substr(0, 1);
  };
  return info.channels.size() >= 3 &&
         info.meaning.is_rgb.value_or(is_called(0, "red") && is_called(1, "green") && is_called(2, "blue"));
}

/// Three or four channels of which nothing is known, as from an array, are taken for a picture.
bool is_colour(const ImageInfo& info) {
  const bool is_picture_sized = info.channels.size() == 3 || info.channels.size() == 4;
  if (info.meaning.is_rgb || !info.meaning.of(info.channels.front()).older_name.empty())
    return starts_with_colours(info);
  return is_picture_sized;
}

u16 photometric_of(const ImageInfo& info, i64 groups) {
  if (groups == 1 && is_colour(info)) return PHOTOMETRIC_RGB;
  const bool can_index = info.dtype == DType::U8 || info.dtype == DType::U16;
  if (!info.meaning.colours.empty() && can_index && groups == 1 && info.channels.size() <= 2)
    return PHOTOMETRIC_PALETTE;
  return has_attribute(info.meaning, kMinIsWhite) ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

/// The channels of a page from this one on are its extra samples.
std::size_t first_extra(const ImageInfo& info, i64 groups) {
  return groups > 1 ? info.channels.size() : is_colour(info) ? 3 : 1;
}

void set_colour_table(TIFF* tiff, const ImageInfo& info) {
  std::array<std::vector<u16>, 3> maps;
  for (std::size_t c = 0; c < maps.size(); ++c) {
    for (const TableColour& colour : info.meaning.colours) maps[c].push_back(colour[c]);
    maps[c].resize(std::size_t{1} << 8 * size_of(info.dtype));
  }
  TIFFSetField(tiff, TIFFTAG_COLORMAP, maps[0].data(), maps[1].data(), maps[2].data());
}

bool profile_fits(std::string_view profile, const ImageInfo& info, i64 groups) {
  constexpr std::size_t kColourSpaceAt = 16;
  const std::string_view space = profile.substr(std::min(kColourSpaceAt, profile.size()), 4);
  const u16 photometric = photometric_of(info, groups);
  if (space == "GRAY") return photometric <= PHOTOMETRIC_MINISBLACK && info.channels.size() <= 2;
  return space == "RGB " &&
         (photometric == PHOTOMETRIC_PALETTE || (photometric == PHOTOMETRIC_RGB && starts_with_colours(info)));
}

template <class T>
std::vector<T> numbers_of(std::string_view bytes) {
  std::vector<T> numbers(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(T));
  return numbers;
}

template <class T>
void set_counted(TIFF* tiff, u32 tag, std::string_view bytes) {
  const std::vector<T> numbers = numbers_of<T>(bytes);
  if (!numbers.empty()) TIFFSetField(tiff, tag, static_cast<u32>(numbers.size()), numbers.data());
}

void set_fractions(TIFF* tiff, u32 tag, std::string_view bytes) {
  const std::vector<u32> terms = numbers_of<u32>(bytes);
  std::vector<f32> values;
  for (std::size_t i = 0; i + 1 < terms.size() && terms[i + 1] != 0; i += 2)
    values.push_back(static_cast<f32>(static_cast<f64>(terms[i]) / terms[i + 1]));
  if (std::ssize(values) == TIFFFieldWriteCount(TIFFFieldWithTag(tiff, tag))) TIFFSetField(tiff, tag, values.data());
}

void set_carried_tags(TIFF* tiff, const ImageInfo& info, i64 groups) {
  for (const CarriedTag& carried : kCarriedTags) {
    const std::optional<std::string_view> bytes = find_attribute(info.meaning.attributes, kTiff, carried.name);
    if (!bytes || info.table || (carried.tag == TIFFTAG_ICCPROFILE && !profile_fits(*bytes, info, groups))) continue;
    switch (carried.type) {
      case TIFF_ASCII: TIFFSetField(tiff, carried.tag, std::string(*bytes).c_str()); break;
      case TIFF_DOUBLE: set_counted<f64>(tiff, carried.tag, *bytes); break;
      case TIFF_RATIONAL: set_fractions(tiff, carried.tag, *bytes); break;
      default: set_counted<u8>(tiff, carried.tag, *bytes);
    }
  }
}

/// Sets the tag, and leaves to the notes only what NaN once was.
void take_nodata(TIFF* tiff, ImageInfo& info) {
  std::optional<Nodata>& nodata = info.meaning.nodata;
  if (nodata && nodata->state != Nodata::State::Replaced) {
    TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, std::exchange(nodata, {})->value.c_str());
  } else if (is_float(info.dtype) && (nodata || info.geometry.georeference != Georeference{})) {
    TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, "nan");
  }
}

/// Sets GDAL's tag, and leaves to the notes only what neither it nor ExtraSamples says.
void take_bands(TIFF* tiff, ImageInfo& info, i64 groups) {
  const std::string xml = gdal_metadata(info, groups == 1);
  if (!xml.empty()) TIFFSetField(tiff, TIFFTAG_GDAL_METADATA, xml.c_str());
  const std::size_t extras = first_extra(info, groups);
  for (std::size_t c = 0; c < info.channels.size(); ++c) {
    const Alpha alpha = info.meaning.alpha_of(info.channels[c]);
    ChannelMeaning& channel = info.meaning.channels[info.channels[c]];
    channel.alpha = c >= extras || alpha == Alpha::None ? std::nullopt : std::optional(alpha);
    if (groups == 1) channel.scale = {};
  }
}

bool imagej_opens(const ImageInfo& info) {
  const bool is_grey =
      info.channels.size() == 1 && ((size_of(info.dtype) <= 2 && info.dtype != DType::F16) || info.dtype == DType::F32);
  return is_grey || (size_of(info.dtype) == 1 && (info.channels.size() == 3 || info.channels.size() == 4));
}

/// ImageJ takes the spacing from the resolution tags. Nothing if it has none, or they cannot hold it.
std::optional<Resolution> resolution_for_spacing(const Geometry& geometry) {
  if (geometry.spacing.size() < 2) return std::nullopt;
  const auto implied = Resolution::checked(1 / geometry.spacing[0], 1 / geometry.spacing[1], Resolution::Unit::None);
  const auto is_close = [](f64 first, f64 second) { return std::abs(first / second - 1) < 1e-6; };
  const std::optional<Resolution>& own = geometry.resolution;
  return implied && own && is_close(own->x, implied->x) && is_close(own->y, implied->y) ? own : implied;
}

}  // namespace

i64 pages_in_slice(const ImageInfo& info, TiffFlavour flavour) {
  const bool is_rgb = info.channels == picture_channel_names(3) && is_colour(info);
  return flavour == TiffFlavour::Plain || (flavour == TiffFlavour::Ome && is_rgb) ? 1 : std::ssize(info.channels);
}

void describe_page(const TiffOutput& tiff, const ImageInfo& info, TiffFlavour flavour, Compression compression,
                   i64 strip_rows) {
  const auto set = [&](u32 tag, i64 value) { TIFFSetField(tiff.get(), tag, static_cast<u32>(value)); };
  const i64 groups = pages_in_slice(info, flavour);
  const u16 photometric = photometric_of(info, groups);
  set(TIFFTAG_IMAGEWIDTH, info.shape.width);
  set(TIFFTAG_IMAGELENGTH, info.shape.height);
  set(TIFFTAG_SAMPLESPERPIXEL, std::ssize(info.channels) / groups);
  set(TIFFTAG_BITSPERSAMPLE, 8 * static_cast<i64>(size_of(info.dtype)));
  set(TIFFTAG_SAMPLEFORMAT, is_float(info.dtype)    ? SAMPLEFORMAT_IEEEFP
                            : is_signed(info.dtype) ? SAMPLEFORMAT_INT
                                                    : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, photometric);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  // There is no predictor, since ImageJ shows a deflated file's differences as if they were its samples.
  set(TIFFTAG_COMPRESSION, compression == Compression::None ? COMPRESSION_NONE : COMPRESSION_ADOBE_DEFLATE);
  if (photometric == PHOTOMETRIC_PALETTE) set_colour_table(tiff.get(), info);
  // In the order of Alpha.
  constexpr std::array<u16, 3> kRoles = {EXTRASAMPLE_UNSPECIFIED, EXTRASAMPLE_UNASSALPHA, EXTRASAMPLE_ASSOCALPHA};
  std::vector<u16> extras;
  for (const std::string& name : std::span(info.channels).subspan(first_extra(info, groups)))
    extras.push_back(kRoles.at(static_cast<std::size_t>(info.meaning.alpha_of(name))));
  if (!extras.empty()) TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
}

void describe_image(const TiffOutput& tiff, ImageInfo info, TiffFlavour flavour) {
  const i64 groups = pages_in_slice(info, flavour);
  const std::optional<Resolution> calibration = resolution_for_spacing(info.geometry);
  const bool is_for_imagej =
      flavour == TiffFlavour::Imagej || (flavour == TiffFlavour::Plain && imagej_opens(info) &&
                                         (calibration || is_from_imagej(info.meaning) || time_points_of(info) > 0));
  // Free text cannot stand among ImageJ's entries, for which it might be taken.
  std::string text(find_attribute(info.meaning.attributes, kTiff, kFreeDescription).value_or(""));
  std::optional<Resolution> displaced;
  if (is_for_imagej) {
    text = imagej_description(info, groups, calibration.has_value());
    set_imagej_blocks(tiff.get(), info, groups);
    if (calibration && calibration != info.geometry.resolution)
      displaced = std::exchange(info.geometry.resolution, calibration);
    const auto lut = find_attribute(info.meaning.attributes, kTiff, kImagejLut);
    if (lut && photometric_of(info, groups) <= PHOTOMETRIC_MINISBLACK)
      set_counted<u16>(tiff.get(), kStandInForColourMap, *lut);
  }
  set_carried_tags(tiff.get(), info, groups);

  ImageInfo rest = info;
  take_nodata(tiff.get(), rest);
  take_bands(tiff.get(), rest, groups);
  take_geometry(tiff.get(), rest.geometry);
  rest.geometry.resolution = displaced;
  const std::string notes = Notes::describing(rest).text("=");
  text = flavour == TiffFlavour::Ome ? ome_description(info, groups, notes) : text + notes;
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, text.c_str());
}

}  // namespace sumac::io
