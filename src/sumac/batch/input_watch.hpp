#pragma once

#include <sys/stat.h>

#include "sumac/batch/items.hpp"

namespace sumac::batch {

/// Files are read as the work goes on. One that is cut or written over meanwhile gives wrong samples, and often no
/// error.
class InputWatch {
 public:
  explicit InputWatch(const std::vector<std::optional<Origin>>& origins);

  /// Throws Error if one of their files has changed since. It may have grown, or another may have taken its name.
  void require_unchanged() const;

 private:
  struct File {
    std::string name;
    std::string path;
    struct stat before;
  };

  void add(const std::string& name, const std::string& path);

  std::vector<File> files_;
};

}  // namespace sumac::batch
