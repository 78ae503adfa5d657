// Scans and totals along lines of any stride, in an order that the launch alone decides.
#pragma once

#include "sumac/backend/gpu/kernels/common.cuh"

namespace sumac::gpu {

/// An array of states as both ends of a kernel.
template <class State>
struct States {
  State* states;

  SUMAC_INLINE void get(i64 index, State (&one)[1], bool /*live*/) const { one[0] = states[index]; }
  SUMAC_INLINE void put(i64 index, State (&one)[1]) const { states[index] = one[0]; }
  SUMAC_INLINE void finish() const {}
};

template <class State>
struct Prefix {
  State before;
  State total;
};

/// Folds the states of the threads that share this one's line: those of the earlier parts, and all of them.
template <int kThreads, class State>
SUMAC_INLINE Prefix<State> scan_parts(State own, int lanes, int parts) {
  const int group = lanes * parts;
  const int width = lesser(group, kWarp);
  const int place = lane() & (width - 1);
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    if (distance < lanes || distance >= width) continue;
    const State earlier = shuffle(own, lane() - distance);
    if (place >= distance) own = earlier.then(own);
  }
  Prefix<State> prefix{State::nothing(), own};
  if (lanes < width) {
    prefix = {only_if(place >= lanes, shuffle(own, lane() - lanes)), shuffle(own, lane() | (width - lanes))};
  }
  if (group <= kWarp) return prefix;

  __shared__ State totals[kThreads];
  totals[thread_in_block()] = prefix.total;
  __syncthreads();
  const int first = (thread_in_block() & -group) + lane();
  State earlier_warps = State::nothing();
  prefix.total = earlier_warps;
  for (int other = first; other < first + group; other += kWarp) {
    if (other == thread_in_block()) earlier_warps = prefix.total;
    prefix.total = prefix.total.then(totals[other]);
  }
  __syncthreads();
  return {earlier_warps.then(prefix.before), prefix.total};
}

/// One thread's share of a launch: kItems consecutive items of its line in each round, read kRun at a time.
template <int kThreads, int kItems, int kRun, bool kReverse>
struct LineWalk {
  const LineLaunch& launch;
  bool has_line;
  int part;
  i64 line_start;
  i64 chunk_slot;
  i64 begin;
  i64 end;

  SUMAC_INLINE LineWalk(const LineLaunch& given, i64 block) : launch(given) {
    const Lines& lines = launch.lines;
    const int lines_in_block = kThreads / launch.parts;
    const i64 blocks_in_chunk = (lines.outer * lines.inner + lines_in_block - 1) / lines_in_block;
    const i64 chunk = block / blocks_in_chunk;
    const int group = thread_in_block() / (launch.lanes * launch.parts);
    const i64 wanted = (block - chunk * blocks_in_chunk) * lines_in_block + static_cast<i64>(group) * launch.lanes +
                       thread_in_block() % launch.lanes;
    const i64 line = lesser(wanted, lines.outer * lines.inner - 1);
    const i64 outer = line / lines.inner;
    const i64 inner = line - outer * lines.inner;
    has_line = wanted == line;
    part = thread_in_block() / launch.lanes % launch.parts;
    line_start = (launch.first_outer + outer) * lines.length * lines.inner + inner;
    chunk_slot = (outer * launch.chunks + launch.first_chunk + chunk) * lines.inner + inner;
    begin = launch.chunks == 1 ? launch.begin : launch.cut.begin(launch.first_chunk + chunk);
    end = launch.chunks == 1 ? launch.end : launch.cut.begin(launch.first_chunk + chunk + 1);
  }

  SUMAC_INLINE int round_length() const { return launch.parts * kItems; }
  SUMAC_INLINE i64 place(i64 round, int item) const { return round + static_cast<i64>(part) * kItems + item; }
  SUMAC_INLINE bool is_live(i64 at) const { return has_line && at < end; }
  SUMAC_INLINE i64 index(i64 at) const {
    at = lesser(at, end - kRun);
    return line_start + (kReverse ? launch.lines.length - kRun - at : at) * launch.lines.inner;
  }
  static constexpr SUMAC_INLINE int in_run(int k) { return kReverse ? kRun - 1 - k : k; }

  template <class Source, class State>
  SUMAC_INLINE void get(Source& source, i64 round, State (&items)[kItems]) const {
#pragma unroll
    for (int first = 0; first < kItems; first += kRun) {
      const i64 at = place(round, first);
      State run[kRun];
      source.get(index(at), run, is_live(at));
#pragma unroll
      for (int k = 0; k < kRun; ++k) items[first + k] = only_if(is_live(at), run[in_run(k)]);
    }
  }

  template <class Sink, class State>
  SUMAC_INLINE void put(Sink& sink, i64 round, const State (&items)[kItems]) const {
#pragma unroll
    for (int first = 0; first < kItems; first += kRun) {
      State run[kRun];
#pragma unroll
      for (int k = 0; k < kRun; ++k) run[in_run(k)] = items[first + k];
      if (is_live(place(round, first))) sink.put(index(place(round, first)), run);
    }
  }
};

/// What this thread had reached when the band before ended.
template <class State>
SUMAC_INLINE State resumed(const LineLaunch& launch) {
  const bool resumes = launch.carried != nullptr && launch.begin > 0;
  return resumes ? static_cast<const State*>(launch.carried)[thread_in_grid()] : State::nothing();
}

template <class State>
SUMAC_INLINE void suspend(const LineLaunch& launch, const State& state) {
  if (launch.carried != nullptr) static_cast<State*>(launch.carried)[thread_in_grid()] = state;
}

template <class State, int kThreads, int kItems, int kRun, bool kReverse, class Source>
SUMAC_INLINE void total_lines(Source source, const LineLaunch& launch) {
  const LineWalk<kThreads, kItems, kRun, kReverse> walk(launch, blockIdx.x);
  State own = resumed<State>(launch);
#pragma unroll 2
  for (i64 round = walk.begin; round < walk.end; round += walk.round_length()) {
    State items[kItems];
    walk.get(source, round, items);
#pragma unroll
    for (const State& item : items) own = own.then(item);
  }
  suspend(launch, own);
  const State total = scan_parts<kThreads>(own, launch.lanes, launch.parts).total;
  if (walk.has_line && walk.part == 0) static_cast<State*>(launch.chunk_states)[walk.chunk_slot] = total;
  source.finish();
}

template <class State, int kThreads, int kItems, int kRun, bool kReverse, bool kExclusive, class Source, class Sink>
SUMAC_INLINE void scan_lines(Source source, Sink sink, const LineLaunch& launch) {
  const LineWalk<kThreads, kItems, kRun, kReverse> walk(launch, blockIdx.x);
  State carry = resumed<State>(launch);
  if (launch.chunk_states != nullptr) carry = static_cast<const State*>(launch.chunk_states)[walk.chunk_slot];
  for (i64 round = walk.begin; round < walk.end; round += walk.round_length()) {
    State items[kItems];
    walk.get(source, round, items);
#pragma unroll
    for (int i = 1; i < kItems; ++i) items[i] = items[i - 1].then(items[i]);
    const Prefix<State> prefix = scan_parts<kThreads>(items[kItems - 1], launch.lanes, launch.parts);
    const State start = carry.then(prefix.before);
#pragma unroll
    for (int i = kItems - 1; i > 0; --i) items[i] = start.then(items[kExclusive ? i - 1 : i]);
    items[0] = kExclusive ? start : start.then(items[0]);
    walk.put(sink, round, items);
    carry = carry.then(prefix.total);
  }
  suspend(launch, carry);
  sink.finish();
}

template <class State, int kThreads, int kItems, int kRun, bool kReverse, class Load>
SUMAC_INLINE void total_pixels(const Args& args, const LineLaunch& launch) {
  total_lines<State, kThreads, kItems, kRun, kReverse>(Pixels<Load>{args, {}}, launch);
}

template <class State, int kThreads, int kItems, int kRun, bool kReverse, bool kExclusive, class Load, class Store>
SUMAC_INLINE void scan_pixels(const Args& args, const LineLaunch& launch) {
  scan_lines<State, kThreads, kItems, kRun, kReverse, kExclusive>(Pixels<Load>{args, {}}, Pixels<Store>{args, {}},
                                                                  launch);
}

template <class State, int kThreads, int kItems>
SUMAC_INLINE void total_states(const Args& /*args*/, const LineLaunch& launch) {
  total_lines<State, kThreads, kItems, 1, false>(States<State>{static_cast<State*>(launch.states)}, launch);
}

template <class State, int kThreads, int kItems>
SUMAC_INLINE void scan_states(const Args& /*args*/, const LineLaunch& launch) {
  const States<State> states{static_cast<State*>(launch.states)};
  scan_lines<State, kThreads, kItems, 1, false, true>(states, states, launch);
}

template <class State, class Store>
SUMAC_INLINE void store_states(const Args& args, const CountLaunch& launch) {
  Pixels<Store> sink{args, {}};
  if (thread_in_grid() < launch.count) {
    State one[1] = {static_cast<const State*>(launch.data)[thread_in_grid()]};
    sink.put(launch.first + thread_in_grid(), one);
  }
  sink.finish();
}

}  // namespace sumac::gpu
