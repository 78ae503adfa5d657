// OME-TIFF: XML in the first description, which says what page holds each plane of each image.
#pragma once

#include <functional>
#include <span>

#include "sumac/io/formats/tiff/description.hpp"

namespace sumac::io {

bool is_ome(std::string_view description);

/// One position, or one series of any other kind.
struct OmeImage {
  std::string name;
  /// The numbers of the pages that this file has of it, in the order of their planes.
  std::vector<i64> pages;
  /// Throws Error if it has no single reading.
  std::function<Description(const Warn&)> describe;
};

/// The images of which the file has any page. `samples` has those of a pixel of each page.
std::vector<OmeImage> ome_images(std::string_view xml, const std::string& file_name, std::span<const i64> samples,
                                 const Warn& warn);

/// For a file with `groups` pages a slice. The notes go in a comment, which a program that edits the XML will drop.
std::string ome_description(const ImageInfo& info, i64 groups, const std::string& notes);

}  // namespace sumac::io
