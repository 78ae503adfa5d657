#include "sumac/batch/job_identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

namespace sumac::batch {

std::string identity_of(const Job& job, const Items& items) {
  std::string text = fmt::format("{}\n", job.extent ? static_cast<int>(*job.extent) : -1);
  for (const Stage& stage : job.stages) text += fmt::format("{} {}\n", stage.signature, stage.channels);
  for (const auto& [name, paths, list, stack, options] : job.inputs) {
    const io::Box crop = options.crop.value_or(io::Box{});
    text +=
        fmt::format("{} {} {} {} {} {} {} {} {}\n", name, options.channels, options.part, options.axes, options.nodata,
                    options.raw, options.scaled, options.frame.value_or(-1), fmt::join(crop.corner, ","));
  }
  bool is_known = std::ranges::none_of(items.shared(), [](const auto& origin) { return origin && origin->piped; });
  const auto add_file = [&](const std::string& path) {
    struct stat status{};
    is_known &= stat(path.c_str(), &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    text += fmt::format("{} {} {}.{}\n", std::filesystem::path(path).filename().native(), status.st_size,
                        status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  };
  items.for_each_file([&](const std::string& path) {
    add_file(path);
    std::ranges::for_each(io::data_files_of(path), add_file);
  });
  return is_known ? text : "";
}

}  // namespace sumac::batch
