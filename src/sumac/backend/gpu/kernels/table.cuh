// Summed-area tables in one pass. A block reads a tile into shared memory and sums its rows and columns. It learns what
// lies to its left, then what lies above, from the sums that other tiles post, and writes each entry once. The warps
// take the tile's rows in turn, and a lane has kRun adjacent columns in each of kSegments segments.
#pragma once

#include "sumac/backend/gpu/kernels/lookback.cuh"
#include "sumac/backend/gpu/kernels/slice_groups.cuh"
#include "sumac/backend/gpu/kernels/warp_sums.cuh"

namespace sumac::gpu {

/// State is some sums of type T. kLayout is a TableLayout.
template <class State, class T, TableLayout kLayout, class Load, class Store>
class TableTile {
 public:
  static SUMAC_INLINE void run(const Args& args, const TableLaunch& launch) {
    __shared__ Memory memory;
    // Tiles are claimed in raster order, whichever block starts first.
    if (thread_in_block() == 0)
      memory.number = static_cast<u32>(atomicAdd(reinterpret_cast<Atomic*>(launch.claimed), 1));
    __syncthreads();
    TableTile tile(args, launch, memory);
    tile.sum_edges();
    __syncthreads();
    tile.look_left();
    __syncthreads();
    tile.join_left_to_first_column();
    __syncthreads();
    tile.look_up();
    __syncthreads();
    tile.write_entries();
  }

 private:
  static constexpr int kThreads = kLayout.warps * kWarp;
  static constexpr int kRun = kLayout.run;
  static constexpr int kSegments = kLayout.segments;
  static constexpr int kRows = kLayout.rows;
  static constexpr int kSums = sizeof(State) / sizeof(T);
  /// How many pixels of a run are read in one access.
  static constexpr int kAccess = kLayout.is_ragged ? 1 : kRun;
  struct Samples {
    typename Load::template Samples<kAccess> part[kRun / kAccess];
  };
  using Piece = typename Pack<Samples, 1>::Piece;
  static constexpr int kPieces = Pack<Samples, 1>::kPieces;

  /// How many of a warp's rows there is room to keep. The others are read again, mostly from the cache.
  static constexpr int kKeptRows = [] {
    const int edges = (kLayout.height() + kLayout.warps * kLayout.width()) * sizeof(State) + 2 * sizeof(uint4);
    const int room = kMostSharedBytes - edges < kTileBytes ? kMostSharedBytes - edges : kTileBytes;
    const int rows = room / (kThreads * kSegments * static_cast<int>(sizeof(Samples)));
    return rows < kRows ? rows : kRows;
  }();
  static constexpr int kKeptPieces = kLayout.warps * kKeptRows * kSegments * kPieces;
  static SUMAC_INLINE bool is_kept(int row) { return kKeptRows == kRows || row < kKeptRows; }

  /// Fewer rows are in flight where their samples would not fit in registers. It changes no float's rounding.
  static constexpr int kRowsRead = [] {
    int rows = kLayout.rows_read;
    while (rows > 1 && sizeof(Samples) * kSegments * rows > kMostBytesInFlight) rows /= 2;
    return rows;
  }();

  struct Memory {
    Piece kept[kKeptPieces > 0 ? kKeptPieces : 1][kWarp];
    /// First the sum of each of the tile's rows; then of all the row to the tile's left.
    State rows[kLayout.height()];
    /// First the sum of each of a warp's columns; then of all the column above the warp. In the end, ragged rows pass
    /// through it.
    alignas(uint4) State columns[kLayout.warps][kLayout.width()];
    u32 number;
  };

  SUMAC_INLINE TableTile(const Args& args, const TableLaunch& launch, Memory& memory)
      : args_(args),
        launch_(launch),
        memory_(memory),
        tile_row_(memory.number / launch.tiles_across),
        across_(memory.number - tile_row_ * launch.tiles_across),
        z_(launch.first_z + tile_row_ / launch.tiles_down * kLayout.slices),
        down_(launch.first_down + tile_row_ % launch.tiles_down) {}

  template <class Program>
  SUMAC_INLINE Program program() const {
    if constexpr (kLayout.slices > 1)
      return Program(args_, launch_, z_);
    else
      return Program();
  }

  static SUMAC_INLINE int warp() { return thread_in_block() / kWarp; }
  SUMAC_INLINE Coordinate x_of(int segment) const {
    return static_cast<Coordinate>(across_) * kLayout.width() + (segment * kWarp + lane()) * kRun;
  }
  SUMAC_INLINE Coordinate y_of(int row) const {
    return static_cast<Coordinate>(down_) * kLayout.height() + warp() * kRows + row;
  }
  SUMAC_INLINE bool is_inside(Coordinate x, Coordinate y) const {
    return x < static_cast<Coordinate>(args_.width) && y < static_cast<Coordinate>(args_.height);
  }
  /// The sums of a warp's other rows are never made, and reach no pixel.
  SUMAC_INLINE int rows_inside() const {
    return static_cast<int>(lesser<Coordinate>(kRows, static_cast<Coordinate>(args_.height) - y_of(0)));
  }
  SUMAC_INLINE Site site_at(Coordinate x, Coordinate y) const {
    const i64 in_slice = static_cast<i64>(y) * static_cast<Coordinate>(args_.width) + x;
    return {z_ * args_.height * args_.width + in_slice, x, y, static_cast<Coordinate>(z_)};
  }
  /// Lanes past the right edge repeat the last columns, and rows past the bottom the last row. Nothing reads the sums
  /// that they spoil, since no pixel lies beyond them.
  SUMAC_INLINE Site load_site(int row, int segment, int k) const {
    return site_at(lesser(x_of(segment) + k, static_cast<Coordinate>(args_.width) - kAccess),
                   lesser(y_of(row), static_cast<Coordinate>(args_.height) - 1));
  }
  SUMAC_INLINE State& row_sum(int row) const { return memory_.rows[warp() * kRows + row]; }
  SUMAC_INLINE State& column_sum(int segment, int k) const {
    return memory_.columns[warp()][(segment * kRun + k) * kWarp + lane()];
  }

  SUMAC_INLINE Piece& kept_piece(int row, int segment, int index) const {
    return memory_.kept[((warp() * kKeptRows + row) * kSegments + segment) * kPieces + index][lane()];
  }

  SUMAC_INLINE Samples fetch(int row, int segment) const {
    Samples samples;
#pragma unroll
    for (int k = 0; k < kRun; k += kAccess)
      samples.part[k] = program<Load>().template fetch<kAccess>(args_, load_site(row, segment, k).index);
    return samples;
  }
  SUMAC_INLINE void load_run(Load& load, int row, int segment, const Samples& samples, State (&states)[kRun],
                             bool tallies) const {
#pragma unroll
    for (int k = 0; k < kRun; k += kAccess) {
      State part[kAccess];
      load.run(args_, load_site(row, segment, k), samples.part[k], part,
               tallies && is_inside(x_of(segment) + k, y_of(row)));
#pragma unroll
      for (int i = 0; i < kAccess; ++i) states[k + i] = part[i];
    }
  }
  SUMAC_INLINE void keep(int row, int segment, const Samples& samples) const {
    if (!is_kept(row)) return;
    Piece pieces[kPieces];
    memcpy(pieces, &samples, sizeof samples);
#pragma unroll
    for (int i = 0; i < kPieces; ++i) kept_piece(row, segment, i) = pieces[i];
  }
  SUMAC_INLINE Samples fetch_again(int row, int segment) const {
    if (!is_kept(row)) return fetch(row, segment);
    Piece pieces[kPieces];
#pragma unroll
    for (int i = 0; i < kPieces; ++i) pieces[i] = kept_piece(row, segment, i);
    Samples samples;
    memcpy(&samples, pieces, sizeof samples);
    return samples;
  }

  template <class States>
  static SUMAC_INLINE auto sums_in(const States& states) {
    Pack<T, sizeof(States) / sizeof(T)> sums;
    memcpy(&sums, &states, sizeof sums);
    return sums;
  }
  static SUMAC_INLINE State before_lane(State state) {
    auto sums = sums_in(state);
    sum_before_lane(sums.sample);
    memcpy(&state, &sums, sizeof sums);
    return state;
  }

  SUMAC_INLINE void sum_edges() const {
    Load load = program<Load>();
    State columns[kSegments * kRun];
#pragma unroll
    for (State& column : columns) column = State::nothing();
#pragma unroll 1
    for (int first = 0; first < rows_inside(); first += kRowsRead) sum_rows(load, first, columns);
#pragma unroll
    for (int i = 0; i < kSegments * kRun; ++i) column_sum(i / kRun, i % kRun) = columns[i];
    load.finish(args_);
  }

  SUMAC_INLINE void sum_rows(Load& load, int first, State (&columns)[kSegments * kRun]) const {
    // The compiler can sum a few small integers in 32 bits; large states have no registers to spare for that.
    constexpr bool kSumsApart = !scalar::kFloat<T> && kWordsOf<State> <= 2;
    Samples samples[kRowsRead * kSegments];
#pragma unroll
    for (int i = 0; i < kRowsRead * kSegments; ++i) samples[i] = fetch(first + i / kSegments, i % kSegments);
    State rows[kRowsRead];
    State apart[kSegments * kRun];
#pragma unroll
    for (int i = 0; i < kRowsRead * kSegments; ++i) {
      const int row = i / kSegments;
      const int segment = i % kSegments;
      keep(first + row, segment, samples[i]);
      State states[kRun];
      load_run(load, first + row, segment, samples[i], states, true);
#pragma unroll
      for (int k = 0; k < kRun; ++k) {
        State& column = (kSumsApart ? apart : columns)[segment * kRun + k];
        column = kSumsApart && row == 0 ? states[k] : column.then(states[k]);
        rows[row] = segment + k == 0 ? states[k] : rows[row].then(states[k]);
      }
    }
#pragma unroll
    for (int i = 0; i < kSegments * kRun && kSumsApart; ++i) columns[i] = columns[i].then(apart[i]);
    const T total = total_for_lane(sums_in(rows).sample);
    if (lane() < kRowsRead * kSums) reinterpret_cast<T*>(&row_sum(first))[lane()] = total;
  }

  /// Looks back along one edge. It has kParts arrays of kCount sums, one after another on the way; each sum is replaced
  /// by the total of all before it.
  template <int kParts, int kCount>
  static SUMAC_INLINE void look_along(State* edge, const PlaceInLine& place) {
    constexpr int kItems = (kCount + kThreads - 1) / kThreads;
    T* const first = reinterpret_cast<T*>(edge) + thread_in_block();
    T sums[kItems] = {};
    const auto for_each_sum = [&](auto function) {
#pragma unroll
      for (int item = 0; item < kItems; ++item) {
#pragma unroll
        for (int part = 0; part < kParts; ++part) {
          if (item * kThreads + thread_in_block() < kCount)
            function(sums[item], first[part * kCount + item * kThreads]);
        }
      }
    };
    for_each_sum([](T& sum, const T& own) { sum = scalar::add(sum, own); });
    look_back<kThreads, kCount>(sums, place);
    for_each_sum([](T& sum, T& own) {
      const T before = sum;
      sum = scalar::add(sum, own);
      own = before;
    });
  }

  SUMAC_INLINE void look_left() const {
    constexpr int kCount = kLayout.height() * kSums;
    u64* const posts = launch_.row_posts + i64{tile_row_} * launch_.tiles_across * kCount;
    look_along<1, kCount>(memory_.rows, PlaceInLine{posts, kCount, across_, across_ + 1 == launch_.tiles_across});
  }

  /// All that lies left of the tile is taken as part of its first column.
  SUMAC_INLINE void join_left_to_first_column() const {
    State own = State::nothing();
    for (int row = lane(); row < kRows; row += kWarp) own = own.then(row_sum(row));
    const T total = total_for_lane(sums_in(own).sample);
    if (lane() >= kSums) return;
    T& sum = reinterpret_cast<T*>(memory_.columns[warp()])[lane()];
    sum = scalar::add(sum, total);
  }

  SUMAC_INLINE void look_up() const {
    constexpr int kCount = kLayout.width() * kSums;
    const i64 stride = i64{launch_.tiles_across} * kCount;
    const i64 column = i64{across_} * kCount;
    u64* const posts = launch_.column_posts + (tile_row_ - (down_ - launch_.first_down)) * stride + column;
    look_along<kLayout.warps, kCount>(
        memory_.columns[0], PlaceInLine{posts, stride, down_, down_ + 1 == launch_.all_down, launch_.first_down,
                                        launch_.kept_posts + column});
  }

  SUMAC_INLINE void write_entries() const {
    constexpr int kBatch = kLayout.rows_written;
    Load load = program<Load>();  // Never finished: its tallies are counted already.
    Store store = program<Store>();
    State columns[kSegments * kRun];
#pragma unroll
    for (int i = 0; i < kSegments * kRun; ++i) columns[i] = column_sum(i / kRun, i % kRun);
#pragma unroll 1
    for (int first = 0; first < rows_inside(); first += kBatch) {
      Samples samples[kBatch * kSegments];
#pragma unroll
      for (int i = 0; i < kBatch * kSegments; ++i) samples[i] = fetch_again(first + i / kSegments, i % kSegments);
      State carry = State::nothing();
#pragma unroll
      for (int i = 0; i < kBatch * kSegments; ++i) {
        const int row = first + i / kSegments;
        const int segment = i % kSegments;
        if (segment == 0 && lane() == 0) columns[0] = columns[0].then(row_sum(row));
        State entries[kRun];
        load_run(load, row, segment, samples[i], entries, false);
#pragma unroll
        for (int k = 0; k < kRun; ++k) {
          State& column = columns[segment * kRun + k];
          column = column.then(entries[k]);
          entries[k] = k == 0 ? column : entries[k - 1].then(column);
        }
        const State in_segment = before_lane(entries[kRun - 1]);
        const State before = segment == 0 ? in_segment : carry.then(in_segment);
#pragma unroll
        for (State& entry : entries) entry = before.then(entry);
        if (segment + 1 < kSegments) carry = shuffle(entries[kRun - 1], kWarp - 1);
        if constexpr (kLayout.is_ragged)
          write_ragged(store, segment, y_of(row), entries);
        else
          write_run(store, x_of(segment), y_of(row), entries);
      }
    }
    store.finish(args_);
  }

  /// The row goes through shared memory, and is written in stretches that begin at whole sectors.
  SUMAC_INLINE void write_ragged(Store& store, int segment, Coordinate y, const State (&entries)[kRun]) const {
    constexpr int kSector = 8;
    using Run = Pack<State, kRun>;
    State* const row = memory_.columns[warp()];
    if (segment == 0) __syncwarp();
    typename Run::Piece pieces[Run::kPieces];
    memcpy(pieces, entries, sizeof pieces);
#pragma unroll
    for (int i = 0; i < Run::kPieces; ++i)
      reinterpret_cast<typename Run::Piece*>(row + (segment * kWarp + lane()) * kRun)[i] = pieces[i];
    if (segment + 1 < kSegments) return;
    __syncwarp();

    const Site left = site_at(static_cast<Coordinate>(across_) * kLayout.width(), y);
    const auto inside = static_cast<u32>(
        is_inside(left.x, y) ? lesser<Coordinate>(kLayout.width(), static_cast<Coordinate>(args_.width) - left.x) : 0);
    const int own = lane() - static_cast<int>(left.index & (kSector - 1));
#pragma unroll
    for (int first = 0; first < kLayout.width() + kSector - 1; first += kWarp) {
      const int column = own + first;
      if (static_cast<u32>(column) >= inside) continue;
      State entry[1] = {row[column]};
      store.run(args_, {left.index + own + first, left.x + column, y, left.z}, entry, true);
    }
  }

  SUMAC_INLINE void write_run(Store& store, Coordinate x, Coordinate y, State (&entries)[kRun]) const {
    if constexpr (kLayout.trades_halves) {
      // Each pair of lanes writes the even lane's run, then the odd one's, so that every store fills whole sectors.
      constexpr int kHalf = kRun / 2;
      const bool is_odd = lane() % 2 == 1;
      State halves[2][kHalf];
#pragma unroll
      for (int k = 0; k < kHalf; ++k) {
        const State low = entries[k];
        const State high = entries[kHalf + k];
        const State taken = shuffle(State(is_odd ? low : high), lane() ^ 1);
        halves[0][k] = State(is_odd ? taken : low);
        halves[1][k] = State(is_odd ? high : taken);
      }
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const Coordinate at = x - (is_odd ? kHalf : 0) + half * kRun;
        if (is_inside(at, y)) store.run(args_, site_at(at, y), halves[half], true);
      }
    } else if (is_inside(x, y)) {
      store.run(args_, site_at(x, y), entries, true);
    }
  }

  const Args& args_;
  const TableLaunch& launch_;
  Memory& memory_;
  /// The number of its row of tiles, counted through the band's slices.
  u32 tile_row_;
  u32 across_;
  u32 z_;
  u32 down_;
};

}  // namespace sumac::gpu
