// The keys of a Zarr store, in a folder or in a ZIP archive.
#pragma once

#include <memory>
#include <optional>

#include "sumac/io/layout.hpp"

namespace sumac::io::zarr {

struct Entry {
  u64 size;
  Fetch fetch;

  Buffer read(u64 offset, u64 count) const;
};

/// Any threads may use it.
class Store {
 public:
  virtual ~Store() = default;

  /// Nothing only if it is plainly absent. Throws Error if it cannot be read.
  virtual std::optional<Entry> find(const std::string& key) const = 0;
  /// The names of the folders in one, whose key is empty or ends in a slash.
  virtual std::vector<std::string> folders_in(const std::string& folder) const = 0;
};

std::shared_ptr<const Store> open_store(const Source& source, u64 max_memory);

}  // namespace sumac::io::zarr
