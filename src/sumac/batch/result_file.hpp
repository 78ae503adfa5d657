#pragma once

#include <memory>

#include "sumac/batch/destination.hpp"
#include "sumac/batch/items.hpp"
#include "sumac/batch/result_parts.hpp"

namespace sumac::batch {

/// An output that takes one item's result, or those of many in turn.
class ResultFile {
 public:
  /// If it is `combined`, each row or frame names its item. Its writer keeps within `max_memory` if it can.
  ResultFile(const Job& job, const std::string& path, const io::Format* format, Kind kind, bool combined,
             u64 max_memory);

  bool is_untouched() const { return !touched_; }
  /// Throws Error if such a result cannot join those before it.
  void require_fit(const ResultHeader& header, const Item& item) const;

  void begin(ResultHeader header, const Item& item);
  void write(Band layers, std::span<const Buffer> buffers);
  void end();

  /// After the last result.
  void finish(i64 failed_items);
  void commit() { output_.commit(); }

 private:
  io::Output output_;
  const io::Format* format_;
  io::Compression compression_;
  Kind kind_;
  bool combined_;
  u64 max_memory_;
  bool touched_ = false;
  std::unique_ptr<io::ListWriter> list_;
  /// For the result that is being written.
  std::unique_ptr<io::ImageWriter> image_;
  ResultHeader header_;
  std::string item_name_;
};

}  // namespace sumac::batch
