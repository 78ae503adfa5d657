// A header NAME.hdr and its samples NAME.img, either of which may be gzipped.
#pragma once

#include <filesystem>
#include <optional>

namespace sumac::io {

/// The other file, if this is named as one of them and the other exists.
std::optional<std::filesystem::path> other_of_nifti_pair(const std::filesystem::path& path);
/// Whether it is the samples of a pair.
bool is_nifti_data(const std::filesystem::path& path);

}  // namespace sumac::io
