#include "sumac/batch/input_watch.hpp"

namespace sumac::batch {

InputWatch::InputWatch(const std::vector<std::optional<Origin>>& origins) {
  for (const std::optional<Origin>& origin : origins) {
    if (!origin) continue;
    if (origin->piped) add("stdin", "/dev/stdin");
    for (const std::string& path : origin->paths) {
      add(path, path);
      for (const std::string& data : io::data_files_of(path)) add(data, data);
    }
  }
}

void InputWatch::add(const std::string& name, const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) files_.push_back({name, path, status});
}

void InputWatch::require_unchanged() const {
  for (const auto& [name, path, before] : files_) {
    struct stat now{};
    if (stat(path.c_str(), &now) != 0 || now.st_dev != before.st_dev || now.st_ino != before.st_ino) continue;
    const bool is_written =
        now.st_mtim.tv_sec != before.st_mtim.tv_sec || now.st_mtim.tv_nsec != before.st_mtim.tv_nsec;
    if (now.st_size < before.st_size || (now.st_size == before.st_size && is_written))
      throw Error("{}: the file changed while it was read. Wait until it is complete", name);
  }
}

}  // namespace sumac::batch
