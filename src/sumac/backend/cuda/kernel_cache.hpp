#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace sumac::cuda {

/// $XDG_CACHE_HOME/sumac, or else ~/.cache/sumac; empty if there is no home.
std::filesystem::path kernel_cache_folder();

/// What `make` gave for this key in an earlier run, or else what it gives now. Several processes may share a folder.
/// A damaged entry is made again, and a folder that cannot be written only costs time.
std::string cached(const std::filesystem::path& folder, const std::string& key,
                   const std::function<std::string()>& make);

}  // namespace sumac::cuda
