// load, save and info.
#pragma once

#include <filesystem>

#include "job.hpp"

namespace sumac::python {

Array load(const std::filesystem::path& path, const Options& options, const Warn& warn);
/// As JSON.
std::string info(const std::filesystem::path& path, const Options& options, const Warn& warn);

void save(const Array& image, const std::filesystem::path& path, const Options& options, const Warn& warn);
void save_list(const std::vector<std::pair<std::string, Array>>& columns, const std::filesystem::path& path,
               const Options& options);

}  // namespace sumac::python
