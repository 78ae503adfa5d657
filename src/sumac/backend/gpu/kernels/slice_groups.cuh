// The programs of a table through slices. A pixel's state has a sum for each slice of a group: that of its samples
// along z, up to the slice. The 2D tables of those sums are the volume's. Each group posts its last sums for the next.
#pragma once

#include "sumac/backend/gpu/kernels/lookback.cuh"

namespace sumac::gpu {

template <class One, int kSlices>
struct SliceGroup {
  One slice[kSlices];

  static SUMAC_INLINE SliceGroup nothing() { return {}; }
  SUMAC_INLINE SliceGroup then(const SliceGroup& next) const {
    SliceGroup all;
#pragma unroll
    for (int i = 0; i < kSlices; ++i) all.slice[i] = slice[i].then(next.slice[i]);
    return all;
  }
};

/// Sites are those of the group's first slice. Slices past the band's end repeat its last, and count for nothing.
template <int kSlices>
class PlaceOfGroup {
 public:
  SUMAC_INLINE PlaceOfGroup(const Args& args, const TableLaunch& launch, u32 z)
      : pixels_(args.width * args.height),
        slices_(static_cast<int>(lesser<u32>(kSlices, launch.end_z - z))),
        posts_(launch.slice_posts + (i64{(z - launch.first_z) / kSlices} - z) * pixels_) {}

 protected:
  SUMAC_INLINE bool has(int slice) const { return slice < slices_; }
  SUMAC_INLINE i64 offset_of(int slice) const { return lesser(slice, slices_ - 1) * pixels_; }
  SUMAC_INLINE Site site_in(int slice, const Site& at) const {
    return {at.index + offset_of(slice), at.x, at.y, at.z + lesser(slice, slices_ - 1)};
  }
  SUMAC_INLINE volatile u64& post_before(i64 index) const { return posts_[index]; }
  SUMAC_INLINE volatile u64& post_after(i64 index) const { return posts_[index + pixels_]; }

 private:
  i64 pixels_;
  int slices_;
  volatile u64* posts_;
};

/// `One` is a state with the single sum f0, of type T.
template <class One, class T, int kSlices, class Load>
class GroupLoad : PlaceOfGroup<kSlices> {
 public:
  template <int N>
  struct Samples {
    typename Load::template Samples<N> slice[kSlices];
    /// 0 where it had not been posted yet.
    u64 before[N];
  };

  SUMAC_INLINE GroupLoad(const Args& args, const TableLaunch& launch, u32 z)
      : PlaceOfGroup<kSlices>(args, launch, z), is_first_(z == 0) {}

  template <int N>
  SUMAC_INLINE Samples<N> fetch(const Args& args, i64 index) const {
    Samples<N> samples;
#pragma unroll
    for (int i = 0; i < kSlices; ++i) samples.slice[i] = Load::template fetch<N>(args, index + this->offset_of(i));
#pragma unroll
    for (int k = 0; k < N; ++k) samples.before[k] = is_first_ ? to_posted(T{}) : this->post_before(index + k);
    return samples;
  }

  /// It is live once for each pixel, and posts then.
  template <int N>
  SUMAC_INLINE void run(const Args& args, const Site& at, const Samples<N>& samples,
                        SliceGroup<One, kSlices> (&states)[N], bool live) {
    One sums[N];
#pragma unroll
    for (int k = 0; k < N; ++k) {
      u64 word = samples.before[k];
      while (word == 0) word = this->post_before(at.index + k);
      sums[k].f0.value = from_posted<T>(word);
    }
#pragma unroll
    for (int i = 0; i < kSlices; ++i) {
      One own[N];
      load_.run(args, this->site_in(i, at), samples.slice[i], own, live && this->has(i));
#pragma unroll
      for (int k = 0; k < N; ++k) states[k].slice[i] = sums[k] = this->has(i) ? sums[k].then(own[k]) : sums[k];
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (live) this->post_after(at.index + k) = to_posted(sums[k].f0.value);
    }
  }

  SUMAC_INLINE void finish(const Args& args) { load_.finish(args); }

 private:
  bool is_first_;
  Load load_;
};

template <class One, int kSlices, class Store>
class GroupStore : PlaceOfGroup<kSlices> {
 public:
  using PlaceOfGroup<kSlices>::PlaceOfGroup;

  template <int N>
  SUMAC_INLINE void run(const Args& args, const Site& at, SliceGroup<One, kSlices> (&states)[N], bool live) {
#pragma unroll
    for (int i = 0; i < kSlices; ++i) {
      One own[N];
#pragma unroll
      for (int k = 0; k < N; ++k) own[k] = states[k].slice[i];
      if (this->has(i)) store_.run(args, this->site_in(i, at), own, live);
    }
  }

  SUMAC_INLINE void finish(const Args& args) { store_.finish(args); }

 private:
  Store store_;
};

}  // namespace sumac::gpu
