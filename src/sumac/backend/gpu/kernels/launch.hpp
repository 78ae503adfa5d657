// What the host tells each kernel beyond its programs' arguments. Both sides read this file.
#pragma once

#include "sumac/backend/flooding.hpp"
#include "sumac/plan/chunks.hpp"

namespace sumac::gpu {

inline constexpr int kWarp = 32;
/// What every GPU gives a block.
inline constexpr int kMostSharedBytes = 48 << 10;

/// An array seen as lines of `length` items that lie `inner` apart. Item p of line (o, i) is at
/// (o * length + p) * inner + i.
struct Lines {
  i64 outer;
  i64 length;
  i64 inner;
};

/// Some pixels, from a raster index on.
struct CountLaunch {
  i64 first;
  i64 count;
  void* data;
};

/// A block takes one chunk of some lines. Its threads form groups of `lanes` lines by `parts` places along them.
struct LineLaunch {
  /// Those of the band, from number `first_outer` on.
  Lines lines;
  i64 first_outer;
  Chunks cut;
  /// How many the whole line has, and the first of the band.
  i64 chunks;
  i64 first_chunk;
  /// The band's places on each line.
  i64 begin;
  i64 end;
  int lanes;
  int parts;
  /// The items, unless programs load and store them.
  void* states;
  /// One state for each chunk, as lines of `chunks`: what a total writes, and what a scan starts from if it is set.
  void* chunk_states;
  /// If set, a state for each thread, which goes from one band of uncut lines to the next.
  void* carried;
};

/// The most samples that a block keeps of its tile of a table, so that six blocks share a multiprocessor.
inline constexpr int kTileBytes = 32 << 10;
/// For each thread of a table.
inline constexpr int kMostBytesInFlight = 256;

/// How a block takes its tile of a table.
struct TableLayout {
  int warps;
  /// For each warp.
  int rows;
  /// A lane has `run` adjacent columns in each segment.
  int run;
  int segments;
  /// Rows in flight while summing the edges, and while writing the entries.
  int rows_read;
  int rows_written;
  /// Whether a run takes two stores, of which neighbouring lanes then trade one.
  bool trades_halves;
  /// Whether runs lie unaligned in memory, because the image's width is no multiple of them.
  bool is_ragged;
  /// Above 1, the table goes through the slices, and a tile lies in so many.
  int slices;

  constexpr int width() const { return kWarp * run * segments; }
  constexpr int height() const { return warps * rows; }
};

/// The tiles of a column look back as a Fenwick tree in base 4, so later tiles need few of the earlier ones' posts.
/// This is where the post of the tile just before `position` is kept, if they need it.
constexpr u32 kept_place(u32 position) {
  u32 place = 0;
  for (; position % 4 == 0; position /= 4) place += 3;
  return place + position % 4 - 1;
}

/// All that it points to starts as zeros, but for the kept posts.
struct TableLaunch {
  u32 tiles_across;
  /// The band's rows of tiles in each slice, the first of them, and how many a whole slice has.
  u32 tiles_down;
  u32 first_down;
  u32 all_down;
  u32 first_z;
  /// How many tiles have been started.
  u64* claimed;
  /// For each tile, a word for each sum of each of its rows, and of each of its columns.
  u64* row_posts;
  u64* column_posts;
  /// Rows of the column posts of earlier bands, by kept_place().
  u64* kept_posts;
  /// For a table through slices: the band's end, and planes of each pixel's sum along z before each group of slices.
  u32 end_z;
  u64* slice_posts;
};

/// States that are kept as one plane for each of their 32-bit words, so that a warp's accesses coalesce.
struct WordPlanes {
  u32* words;
  i64 stride;
};

/// How a block takes its tile of a window. It has a thread for each column of the tile and its margins.
struct WindowLayout {
  int threads;
  /// The tile's rows, and how many of them pass through shared memory at a time.
  int down;
  int shared_rows;
  /// The pixels of a row that one thread makes, and how many of them it writes in one access.
  int across;
  int run;
  int radius_x;
  int radius_y;
  /// Whether the totals of chunks stand for the middle of a span. Those along y come from an earlier launch.
  bool totals_x;
  bool totals_y;

  constexpr int segments() const { return (threads - 2 * radius_x) / across; }
  constexpr int width() const { return segments() * across; }
};

/// In shared memory, an odd distance between threads' stretches spreads a warp over all the banks.
constexpr int gap_after(int group) { return group % 2 == 0 ? 1 : 0; }
/// The distance between rows that keeps it so where a warp goes on from the last of `stretches` to the next row.
constexpr int shared_pitch(int count, int group, int stretches) {
  const int least = count + gap_after(group) * count / group;
  return stretches == 0 ? least : least + (stretches * (group + gap_after(group)) + least * (kWarp - 1)) % kWarp;
}

struct TileLaunch {
  i64 tiles_across;
  i64 tiles_down;
  /// Where the band begins.
  i64 first_y;
  i64 first_z;
  /// For a tile, the totals of chunks along y, of which each slice has so many rows.
  WordPlanes source;
  i64 rows_of_totals;
  WordPlanes sink;
};

/// Output p of each line is the fold of the `span` items from p + `offset` on. A thread makes a group of outputs,
/// and chunk c is the first items of the spans of group c.
struct SlideLaunch {
  Lines lines;
  i64 outputs;
  i64 offset;
  i64 span;
  /// How many of the items that a group shares come from `coarse`, and from which entries: `coarse_count` of them,
  /// starting `coarse_offset` after the group's own number, in lines of `coarse_length`.
  i64 covered;
  i64 coarse_offset;
  i64 coarse_count;
  i64 coarse_length;
  WordPlanes coarse;
  WordPlanes source;
  WordPlanes sink;
  /// The raster indices of the first item and the first output.
  i64 first_item;
  i64 first_output;
};

/// The outputs in a row of a filter's tile, whose stores begin at whole sectors.
constexpr int filter_tile_width(int threads, int radius) { return (threads - 2 * radius) / 8 * 8; }

/// A filter's tiles go along x and down y, or down z; the third axis has a plane of them for each of its places.
struct FilterLaunch {
  u32 tiles_across;
  u32 tiles_down;
  /// The band's places on the axis that tiles go down, and those that may be read.
  i64 first;
  i64 end;
  i64 first_read;
  i64 end_read;
  i64 first_plane;
  f64 percent;
};

/// The bits of the ordinals of a band and its margins, 32 pixels of a row to a word. For each slice and each column of
/// words, row after row has a word for each bit, and then one for which samples are present.
struct BitPlaneLaunch {
  u32* planes;
  i64 words;
  i64 rows;
  i64 slices;
  /// Where the band begins.
  i64 first_y;
  i64 first_z;
  f64 percent;
};

/// The planes are given at the band's first pixel, and the outputs may be null.
struct DistanceLaunch {
  Lines lines;
  f64 weight;
  f64 unit;
  /// Squares; or along x, the sites' bits as in a SelectLaunch.
  const void* given;
  void* squares;
  void* steps;
  void* lengths;
  /// For each line, whether it must be swept; and a word for each pixel, for that.
  u8* unsettled;
  u32* stacks;
};

struct FloodLaunch {
  const void* heights;
  const bool* seeds;
  void* levels;
  u64* links;
  u32* ends;
  flood::Tiles grid;
  /// This round's tiles, or null for all; and the next round's.
  const u32* tiles;
  u32* next_tiles;
  /// For each tile, the last round that listed it.
  u32* listed_in;
  u32 round;
  /// How many tiles are listed; or whether any path is unfinished.
  u32* count;
};

/// Bits are kept in 32-bit words, and each row starts a new word.
struct SelectLaunch {
  i64 row_words;
  /// The words that are tested, and the band's own. They are numbered in the whole image.
  i64 first_tested;
  i64 words;
  i64 first_own;
  i64 own_words;
  /// One plane of words for each test, with spare words before the first and after the last.
  u32* tests;
  u32* chosen;
  /// For each block: first how many of its bits are set, then how many are set before it.
  i64* counts;
  i64* indices;
};

/// Pixels are numbered within the band.
struct PickLaunch {
  i64 first;
  i64 pixels;
  u64 lowest_key;
  u64* keys;
  u64* ranks;
  u64* indices;
  /// The pixels before this one have been offered already.
  i64 begin;
  /// If set: for each of kKeyGroups groups of keys, a limit on the high half of any offer that can still win.
  u32* bounds;
  u32 group_shift;
  u64 key_count;
};
inline constexpr int kKeyGroups = 256;

struct MarkLaunch {
  i64 count;
  const i64* indices;
  bool* plane;
  /// The band's pixels.
  i64 first;
  i64 end;
};

/// Words are those of a SelectLaunch, and they and runs are numbered within the band.
struct LabelLaunch {
  u32 row_words;
  u32 words;
  u32 rows;
  /// The rows of a slice; or in a 2D image, of the band.
  u32 height;
  u32 tiles_across;
  i64 first_pixel;
  const u32* inside;
  /// If `has_breaks`, these first hold those.
  u32* starts;
  bool has_breaks;
  u32* first_runs;
  /// The pixels at which a contact with the row above may be left, once each tile has joined its own runs.
  u32* unjoined;
  /// For each block: first how many runs start in it, then how many before it. And the same of roots.
  i64* run_counts;
  i64* root_counts;
  /// For each run. In the end a root's parent is its number.
  u32* parents;
  u32* roots;
  const void* values;
  void* labels;
  u64 labels_before;
};

struct RenumberLaunch {
  i64 first;
  i64 count;
  const void* from;
  void* to;
  const u64* merged;
  const u64* numbers;
  i64 merged_count;
};

/// The bins of all histograms lie end to end, and are cut into parts that fit shared memory. A block counts one part.
struct HistogramLaunch {
  i64 first;
  i64 count;
  u32 parts;
  u64* counts;
};

struct MeasureLaunch {
  /// The band's rows, counted through all slices; and how many of them a thread takes.
  i64 first_row;
  i64 end_row;
  i64 rows_in_thread;
  /// Threads in each slice, one above another.
  i64 pieces;
  u64* table;
  i64 pitch;
};

struct OrderLaunch {
  i64 first;
  i64 count;
  /// How many pixels have been listed. A u32 code shares its row's word.
  u64* listed;
  u64* rows;
  u64* codes;
  /// For picking: each row's first place in the sorted list, and then the end; the rank wanted; and its code.
  const i64* starts;
  const i64* ranks;
  u64* found;
};

/// In PickLaunch::indices: no pixel.
inline constexpr u64 kNobody = ~u64{0};

}  // namespace sumac::gpu
