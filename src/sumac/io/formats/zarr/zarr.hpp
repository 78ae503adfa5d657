// The files of a Zarr store.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace sumac::io {

/// One of these makes a folder an array or a group.
inline constexpr std::array kZarrNodeFiles = {"zarr.json", ".zarray", ".zgroup"};

inline bool is_zarr_node_file(std::string_view path) {
  return std::ranges::count(kZarrNodeFiles, path.substr(path.rfind('/') + 1)) > 0;
}

}  // namespace sumac::io
