// Encoding that goes on between a writer's calls, so that a band of few pieces still occupies every thread.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// Idle threads encode the jobs. Their bytes are stored in order, by the caller, who also encodes while it would wait.
/// Calls come one at a time, from any thread. After one has thrown, only cancel() may follow.
class EncodeQueue {
 public:
  /// Both strings hold an earlier job's bytes.
  using Encode = std::function<void(std::string& bytes, std::string& scratch)>;
  using Store = std::function<void(std::string_view bytes)>;

  /// At most `capacity` jobs are added and not yet stored.
  explicit EncodeQueue(i64 capacity);
  ~EncodeQueue();
  EncodeQueue(const EncodeQueue&) = delete;
  EncodeQueue& operator=(const EncodeQueue&) = delete;

  /// Stores the oldest job if the queue is full.
  void make_room() { store_first(added() + 1 - capacity_); }
  void add(Encode encode, Store store);
  /// Returns when the first `count` jobs are stored. Throws what the earliest of them to fail threw.
  void store_first(i64 count);
  /// Drops all jobs, and returns when none is running.
  void cancel() noexcept;

  i64 added() const;
  i64 capacity() const { return capacity_; }

 private:
  struct Shared;
  class Registry;

  i64 capacity_;
  i64 stored_ = 0;
  i64 number_ = 0;
  /// A task may end after the queue is gone.
  std::shared_ptr<Shared> shared_;
};

}  // namespace sumac::io
