#include "sumac/io/encode_queue.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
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

// A task may start after its queue is gone, or never if the program exits. So until then it holds only a number.
class EncodeQueue::Registry {
 public:
  static Registry& instance() {
    static auto* const registry = new Registry;  // Never destroyed: a task may start while the program exits.
    return *registry;
  }

  i64 enter(std::shared_ptr<Shared> shared) {
    const std::scoped_lock lock(mutex_);
    queues_.emplace(++entered_, std::move(shared));
    return entered_;
  }

  void remove(i64 number) {
    const std::scoped_lock lock(mutex_);
    queues_.erase(number);
  }

  std::shared_ptr<Shared> find(i64 number) {
    const std::scoped_lock lock(mutex_);
    const auto found = queues_.find(number);
    return found == queues_.end() ? nullptr : found->second;
  }

 private:
  std::mutex mutex_;
  std::map<i64, std::shared_ptr<Shared>> queues_;
  i64 entered_ = 0;
};

EncodeQueue::EncodeQueue(i64 capacity) : capacity_(capacity), shared_(std::make_shared<Shared>()) {
  shared_->ring.resize(capacity);
  number_ = Registry::instance().enter(shared_);
}

EncodeQueue::~EncodeQueue() {
  cancel();
  Registry::instance().remove(number_);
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
  tbb::this_task_arena::enqueue([number = number_] {
    if (const auto shared = Registry::instance().find(number)) shared->run_all();
  });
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
