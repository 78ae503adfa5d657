// A Zarr store that is being written, perhaps by several processes. It appears whole or not at all.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "sumac/io/descriptor.hpp"

namespace sumac::io {

/// Throws Error if a store cannot go there: its folder is missing, or it would replace more than a Zarr store.
void require_room_for_store(const std::filesystem::path& target);

/// It lies in a hidden folder beside its target, without metadata, and has a mark for each block of chunks that is
/// done. Processes that give the same `identity` share it.
class StoreDraft {
 public:
  /// Unless it `outlives_failure`, it is removed with this object.
  StoreDraft(const std::filesystem::path& target, std::string_view identity, bool outlives_failure);
  ~StoreDraft();
  StoreDraft(const StoreDraft&) = delete;
  StoreDraft& operator=(const StoreDraft&) = delete;

  std::set<i64> done_blocks() const;
  /// Any threads may call it.
  void write(const std::string& key, std::span<const std::byte> bytes) const;
  void mark_done(i64 block) const;
  /// Adds the metadata and takes the target's place, unless another process just has.
  void publish(const std::map<std::string, std::string>& metadata);
  /// Removes it if it holds nothing.
  void withdraw() const;

 private:
  void replace_target() const;

  std::string name_;
  std::filesystem::path target_;
  /// Holds the drafts of every identity.
  std::filesystem::path drafts_;
  std::filesystem::path folder_;
  bool outlives_failure_;
  /// If the draft is removed meanwhile, no mark can then be made in a new one that lacks the chunks.
  std::optional<Descriptor> marks_;
};

}  // namespace sumac::io
