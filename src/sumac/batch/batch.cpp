#include "sumac/batch/batch.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace sumac::batch {
namespace {

/// If this many items in a row refuse the command, the rest are not asked.
constexpr std::size_t kMostRefusals = 100;
}  // namespace

struct Batch::Entry {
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
      failure = naming_item(item, error.what());
    } catch (const std::bad_alloc&) {
      failure = naming_item(item, "out of memory; lower --max-memory or --threads");
    }
  }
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
      failures.push_back(naming_item(*item, error.what()));
      if (const auto* refusal = dynamic_cast<const UsageError*>(&error)) refusals.push_back(*refusal);
    }
  }
  if (!first && !refusals.empty()) throw UsageError(refusals.front());
  for (const std::string& failure : failures) report_failure(failure);
  return first;
}

u64 Batch::items_at_once(const FirstItem& first, Sink& sink, int threads) {
  const u64 most = kItemsAThread * threads;
  // Results that wait for their turn, and frames that wait for a thread, are outside the items' own bands.
  const u64 waiting = sink.holds_results() ? job_.max_memory / 4 : 0;
  evaluator_.set_aside(waiting + (items_.is_stream() ? job_.max_memory / 8 : 0));
  sink.hold_in_memory(waiting / most / job_.outputs.size());
  try {
    const auto need = static_cast<u64>(evaluator_.schedule(first.item, first.opened).peak.host) + 1;
    return std::clamp<u64>(job_.max_memory / need, 1, most);
  } catch (const Error&) {
    return most;  // It fails again in its turn.
  }
}

void Batch::run(FirstItem first, Sink& sink, Devices& devices, int threads) {
  const u64 at_once = items_at_once(first, sink, threads);
  using Token = std::shared_ptr<Entry>;
  auto waiting = std::make_shared<Entry>(Entry{std::move(first.item), std::move(first.opened), {}, false, {}});
  // The frames before a break in the stream are still finished.
  std::exception_ptr broken_stream;
  // It waits until the pipeline is empty, since a cancelled one never frees its items or removes their files.
  std::exception_ptr failed_job;

  const auto next_item = [&](tbb::flow_control& control) {
    Token entry = std::exchange(waiting, nullptr);
    try {
      std::optional<Item> item = entry || stopped_ ? std::nullopt : items_.next();
      if (item) entry = std::make_shared<Entry>(Entry{std::move(*item), {}, {}, false, {}});
    } catch (const Error&) {
      broken_stream = std::current_exception();
    }
    if (entry)
      entry->attempt([&] { sink.claim(entry->item); });
    else
      control.stop();
    return entry;
  };
  const auto work_on = [&](Token entry) {
    // While it waits for its own loops, a thread must not take up another item: it may hold a lock that that one needs.
    tbb::this_task_arena::isolate([&] { evaluate(*entry, sink); });
    return entry;
  };
  const auto in_order = [&](const Token& entry) {
    try {
      if (entry->failure) devices.current();  // A GPU that did not start is the job's failure, not each item's.
      if (!stopped_) tbb::this_task_arena::isolate([&] { record(*entry, sink); });
    } catch (...) {
      if (!failed_job) failed_job = std::current_exception();
      stopped_ = true;
    }
  };
  tbb::parallel_pipeline(at_once, tbb::make_filter<void, Token>(tbb::filter_mode::serial_in_order, next_item) &
                                      tbb::make_filter<Token, Token>(tbb::filter_mode::parallel, work_on) &
                                      tbb::make_filter<Token, void>(tbb::filter_mode::serial_in_order, in_order));

  if (failed_job) std::rethrow_exception(failed_job);
  if (broken_stream) std::rethrow_exception(broken_stream);
  if (!stopped_) timings_.measure(Phase::Encode, [&] { sink.finish(tally_.failed + items_.failed_upstream()); });
}

void Batch::evaluate(Entry& entry, Sink& sink) {
  entry.attempt([&] {
    entry.skipped = stopped_ || (job_.batch.skip_existing && !entry.item.failure && sink.has(entry.item));
    if (entry.skipped) return;
    const InputWatch own_inputs(entry.item.origins);
    OpenItem opened = entry.opened ? *std::exchange(entry.opened, {}) : evaluator_.open(entry.item);
    if (opened.work->kind != sink.kind())
      throw Error("its result is not of the same kind as those before it; run it by itself");
    entry.item.origins.clear();
    const bool is_alone = items_.count() == 1 && !sink.prints_to_terminal();
    entry.written = evaluator_.evaluate(entry.item, opened, sink, is_alone ? console_.image_progress() : nullptr);
    own_inputs.require_unchanged();
    shared_inputs_.require_unchanged();
    // Otherwise files appear in order, so that none does after the first failure.
    if (!job_.batch.fail_fast && entry.written.pending.empty())
      timings_.measure(Phase::Encode, [&] { entry.written.commit(); });
  });
}

void Batch::record(Entry& entry, Sink& sink) {
  entry.attempt([&] {
    sink.require_fit(entry.item, entry.written);
    entry.written.commit();
  });
  if (entry.failure) {
    report_failure(*entry.failure);
  } else {
    timings_.measure(Phase::Encode, [&] { sink.append(entry.item, entry.written); });
    ++(entry.skipped ? tally_.skipped : tally_.done);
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
  if (!items_.was_lone()) console_.summarise(tally_);
  return tally_.failed + upstream == 0;
}

}  // namespace sumac::batch
