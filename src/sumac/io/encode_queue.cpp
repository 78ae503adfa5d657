#include "sumac/io/encode_queue.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "sumac/io/parallel.hpp"

namespace sumac::io {

// The caller waits only for a job that is running, and never for a task to start. So nothing hangs when all other
// threads are busy, or when calls come from different arenas, where a task_group would.
struct EncodeQueue::Shared {
  struct Job {
    Encode encode;
    Store store;
    std::string bytes;
    std::string scratch;
    std::exception_ptr error;
    bool done = false;
  };

  std::mutex mutex;
  std::condition_variable job_done;
  std::vector<Job> ring;
  i64 added = 0;
  i64 started = 0;
  i64 running = 0;
  i64 tasks = 0;

  Job& job(i64 index) { return ring[index % ring.size()]; }

  /// False if no job is waiting.
  bool run_next(std::unique_lock<std::mutex>& lock) {
    if (started == added) return false;
    Job& next = job(started++);
    ++running;
    lock.unlock();
    try {
      next.encode(next.bytes, next.scratch);
    } catch (...) {
      next.error = std::current_exception();
    }
    lock.lock();
    --running;
    next.done = true;
    job_done.notify_one();
    return true;
  }

  void run_all() {
    std::unique_lock lock(mutex);
    while (run_next(lock)) {
    }
    --tasks;
  }
};

EncodeQueue::EncodeQueue(i64 capacity) : capacity_(capacity), shared_(std::make_shared<Shared>()) {
  shared_->ring.resize(capacity);
}

i64 EncodeQueue::added() const { return shared_->added; }

void EncodeQueue::add(Encode encode, Store store) {
  make_room();
  const i64 threads = std::min<i64>({capacity_, thread_count(), tbb::this_task_arena::max_concurrency()});
  std::unique_lock lock(shared_->mutex);
  Shared::Job& job = shared_->job(shared_->added++);
  job.encode = std::move(encode);
  job.store = std::move(store);
  job.done = false;
  if (shared_->tasks + 1 >= threads) return;
  ++shared_->tasks;
  lock.unlock();
  tbb::this_task_arena::enqueue([shared = shared_] { shared->run_all(); });
}

void EncodeQueue::store_first(i64 count) {
  for (; stored_ < count; ++stored_) {
    const Shared::Job& job = shared_->job(stored_);
    for (std::unique_lock lock(shared_->mutex); !job.done;) {
      if (!shared_->run_next(lock)) shared_->job_done.wait(lock);
    }
    if (job.error) std::rethrow_exception(job.error);
    job.store(job.bytes);
  }
}

void EncodeQueue::cancel() noexcept {
  std::unique_lock lock(shared_->mutex);
  shared_->started = shared_->added;
  shared_->job_done.wait(lock, [&] { return shared_->running == 0; });
  shared_->ring.clear();
}

}  // namespace sumac::io
