// ImageJ's TIFF: lines of KEY=VALUE in the description, and blocks such as labels and LUTs in two private tags.
#pragma once

#include "sumac/io/formats/tiff/description.hpp"
#include "sumac/io/formats/tiff/read_page.hpp"

namespace sumac::io {

/// The LUT of an image of 16 or 32 bits: a ColorMap of 256 colours, which is not what TIFF prescribes.
inline constexpr const char* kImagejLut = "ImageJ LUT";
/// ImageJ stores signed 16 bits as unsigned ones with this calibration.
inline constexpr Scale kImagejSigned = {1, -32768};

bool is_imagej(std::string_view description);

/// Of the page that the handle is on. It may come out with more pages than the file has directories.
Description describe_imagej(const Tiff& tiff, std::string_view description, i64 pages, const PageKind& kind);
/// Its calibration, if that is a straight line.
Scale imagej_scale(std::string_view description);

bool is_from_imagej(const Meaning& meaning);

/// For a file with `groups` pages a slice, whose resolution tags hold the spacing if `is_calibrated`.
std::string imagej_description(const ImageInfo& info, i64 groups, bool is_calibrated);
/// Sets the tags of blocks, if there are any.
void set_imagej_blocks(TIFF* tiff, const ImageInfo& info, i64 groups);

}  // namespace sumac::io
