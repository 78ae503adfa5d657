#pragma once

#include <memory>

#include "sumac/batch/destination.hpp"
#include "sumac/batch/items.hpp"
#include "sumac/batch/result_parts.hpp"

namespace sumac::batch {

/// An output that takes one item's result, or those of many in turn.
class ResultFile {
 public:
  struct Settings {
    Kind kind;
    /// Whether each row or frame names its file.
    bool names_files;
    io::ZarrOptions zarr;
    /// Its writer keeps within this if it can.
    u64 max_memory;
  };

  ResultFile(const Job& job, const Destination& destination, const std::string& path, Settings settings);

  bool is_untouched() const { return !touched_; }
  /// Throws Error if such a result cannot join those before it.
  void require_fit(const ResultHeader& header, const Item& item) const;

  /// Throws Error if the image of an earlier member is missing.
  void begin(ResultHeader header, const Item& item);
  /// Set for a store, which may need only some layers.
  std::optional<std::vector<Band>> wanted() const;
  void write(Band layers, std::span<const Buffer> buffers);
  void end();

  /// After the last result.
  void finish(i64 failed_items);
  /// Gives how many blocks of a store are left for other shards.
  i64 commit();

 private:
  void open_image(const ImageInfo& info, const Item& item);
  void write_member(Band layers, std::span<const Buffer> planes);
  [[noreturn]] void fail_as_incomplete() const;

  std::string path_;
  const io::Format* format_;
  Settings settings_;
  bool joins_;
  bool touched_ = false;
  /// One of the two.
  std::optional<io::Output> output_;
  std::shared_ptr<io::ZarrOutput> store_;
  std::unique_ptr<io::ListWriter> list_;
  /// For the result that is being written.
  std::shared_ptr<io::ImageWriter> image_;
  ResultHeader header_;
  std::string item_name_;
  /// Set if its image is one of several that are joined.
  std::optional<SeriesMember> member_;
  /// The rows of a 2D member gather here, since they make one layer of the whole.
  std::vector<Buffer> slice_;
};

}  // namespace sumac::batch
