#include "sumac/batch/batch.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <condition_variable>

namespace sumac::batch {
namespace {

/// If this many items in a row refuse the command, the rest are not asked.
constexpr std::size_t kMostRefusals = 100;
/// Spare items keep the threads busy while a slow one holds up the ordered end of the pipeline.
constexpr u64 kItemsAThread = 2;

/// The plan's own memory, and as much again for the decoders' and encoders' working copies.
u64 bytes_needed(const OpenItem& item) { return 2 * item.recipe->peak_bytes() + 1; }

}  // namespace

struct Batch::Flight {
  Item item;
  std::optional<OpenItem> opened;
  Written written;
  bool skipped = false;
  std::optional<std::string> failure;

  template <class Work>
  void attempt(const Work& work) {
    if (failure) return;
    try {
      work();
    } catch (const Error& error) {
      failure = naming_item(item.name, error.what());
    } catch (const std::bad_alloc&) {
      failure = naming_item(item.name, "out of memory; lower --max-memory or --threads");
    }
  }
};

/// Makes an item wait until it fits beside those at work. One that is alone always fits.
class Batch::MemoryBudget {
 public:
  explicit MemoryBudget(u64 bytes) : limit_(bytes) {}

  class Share {
   public:
    Share(MemoryBudget& budget, u64 bytes) : budget_(budget), bytes_(bytes) {
      std::unique_lock lock(budget.mutex_);
      budget.freed_.wait(lock, [&] { return budget.taken_ == 0 || budget.taken_ + bytes <= budget.limit_; });
      budget.taken_ += bytes;
    }
    ~Share() {
      const std::scoped_lock lock(budget_.mutex_);
      budget_.taken_ -= bytes_;
      budget_.freed_.notify_all();
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

   private:
    MemoryBudget& budget_;
    u64 bytes_;
  };

 private:
  u64 limit_;
  u64 taken_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

std::optional<FirstItem> Batch::find_first() {
  std::vector<std::string> failures;
  std::vector<UsageError> refusals;
  std::optional<FirstItem> first;
  while (!first && refusals.size() < kMostRefusals && (failures.empty() || !job_.batch.fail_fast)) {
    const std::optional<Item> item = items_.next();
    if (!item) break;
    try {
      first = FirstItem{*item, evaluator_.open(*item)};
    } catch (const Error& error) {
      if (!items_.is_batch()) throw;
      failures.push_back(naming_item(item->name, error.what()));
      if (const auto* refusal = dynamic_cast<const UsageError*>(&error)) refusals.push_back(*refusal);
    }
  }
  if (!first && !refusals.empty()) throw UsageError(refusals.front());
  for (const std::string& failure : failures) report_failure(failure);
  return first;
}

void Batch::run(FirstItem first, Sink& sink, Devices& devices, int threads) {
  const u64 in_flight = std::clamp<u64>(job_.max_memory / bytes_needed(first.opened), 1, kItemsAThread * threads);
  MemoryBudget budget(job_.max_memory);
  using Token = std::shared_ptr<Flight>;
  auto waiting = std::make_shared<Flight>(Flight{std::move(first.item), std::move(first.opened), {}, false, {}});
  // The frames before a break in the stream are still finished.
  std::exception_ptr broken_stream;
  // It waits until the pipeline is empty, since a cancelled one never frees its items or removes their files.
  std::exception_ptr failed_job;

  const auto take_off = [&](tbb::flow_control& control) {
    Token flight = std::exchange(waiting, nullptr);
    try {
      std::optional<Item> item = flight || stopped_ ? std::nullopt : items_.next();
      if (item) flight = std::make_shared<Flight>(Flight{std::move(*item), {}, {}, false, {}});
    } catch (const Error&) {
      broken_stream = std::current_exception();
    }
    if (flight)
      flight->attempt([&] { sink.claim(flight->item); });
    else
      control.stop();
    return flight;
  };
  const auto fly = [&](Token flight) {
    // While it waits for its own loops, a thread must not take up another item: it may hold a lock that that one needs.
    tbb::this_task_arena::isolate([&] { process(*flight, sink, budget); });
    return flight;
  };
  const auto touch_down = [&](const Token& flight) {
    try {
      if (flight->failure) devices.current();  // A GPU that did not start is the job's failure, not each item's.
      if (!stopped_) tbb::this_task_arena::isolate([&] { land(*flight, sink); });
    } catch (...) {
      if (!failed_job) failed_job = std::current_exception();
      stopped_ = true;
    }
  };
  tbb::parallel_pipeline(in_flight, tbb::make_filter<void, Token>(tbb::filter_mode::serial_in_order, take_off) &
                                        tbb::make_filter<Token, Token>(tbb::filter_mode::parallel, fly) &
                                        tbb::make_filter<Token, void>(tbb::filter_mode::serial_in_order, touch_down));

  if (failed_job) std::rethrow_exception(failed_job);
  if (broken_stream) std::rethrow_exception(broken_stream);
  if (!stopped_) timings_.measure(Phase::Encode, [&] { sink.finish(tally_.failed + items_.failed_upstream()); });
}

void Batch::process(Flight& flight, const Sink& sink, MemoryBudget& budget) {
  flight.attempt([&] {
    flight.skipped = stopped_ || (job_.batch.skip_existing && sink.has(flight.item));
    if (flight.skipped) return;
    OpenItem opened = flight.opened ? std::move(*flight.opened) : evaluator_.open(flight.item);
    if (opened.recipe->kind() != sink.kind())
      throw Error("its result is not of the same kind as those before it; run it by itself");
    flight.item.origins.clear();
    const MemoryBudget::Share share(budget, bytes_needed(opened));
    std::vector<Result> results = evaluator_.evaluate(std::move(opened));
    timings_.measure(Phase::Encode, [&] {
      flight.written = sink.write(flight.item, std::move(results));
      // Otherwise files appear in order, so that none does after the first failure.
      if (!job_.batch.fail_fast && flight.written.pending.empty()) flight.written.commit();
    });
  });
}

void Batch::land(Flight& flight, Sink& sink) {
  flight.attempt([&] {
    sink.require_fit(flight.item, flight.written);
    flight.written.commit();
  });
  if (flight.failure) {
    report_failure(*flight.failure);
  } else {
    timings_.measure(Phase::Encode, [&] { sink.append(flight.item, flight.written); });
    ++(flight.skipped ? tally_.skipped : tally_.done);
  }
  if (!sink.prints_to_terminal()) console_.show_progress(tally_, items_.count());
}

void Batch::report_failure(const std::string& message) {
  console_.say(message);
  ++tally_.failed;
  if (job_.batch.fail_fast) stopped_ = true;
}

bool Batch::conclude() {
  const i64 upstream = items_.failed_upstream();
  if (upstream > 0) console_.say(fmt::format("stdin: {} of its items failed earlier in the pipe", upstream));
  console_.summarise(tally_);
  return tally_.failed + upstream == 0;
}

}  // namespace sumac::batch
