// OME-Zarr: a group's attributes, which name the axes and channels of its arrays and place them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sumac/core/image.hpp"

namespace sumac::io::zarr {

using Json = nlohmann::json;

/// As version 3 of Zarr has it.
std::string type_name(DType type);

/// The paths of the arrays, from the finest. None unless the attributes are an image's.
std::vector<std::string> ome_levels(const Json& attributes);
/// A letter for each axis.
std::string ome_axes(const Json& attributes, std::size_t count);
/// The same from names alone, or empty unless they tell. x is the fastest of those in space.
std::string named_axes(const Json& names, std::size_t count);
/// Sets the names and the geometry. sumac's notes count as long as nothing has changed what was written beside them.
void read_ome(const Json& attributes, std::size_t level, const std::string& letters, i64 frames, ImageInfo& info);

/// For an image whose one level is the array "0".
Json ome_attributes(const ImageInfo& info, const std::string& letters, bool is_version_2);

}  // namespace sumac::io::zarr
