// The inner loops that move samples between files' layouts and planes. No pointer needs any alignment.
#pragma once

#include <bit>
#include <cstddef>
#include <span>

#include "sumac/core/samples.hpp"

namespace sumac::io {

static_assert(std::endian::native == std::endian::little, "the readers and writers assume a little-endian host");

/// Copies `count` samples of `size` bytes that lie the given steps apart.
void copy_samples(const std::byte* from, i64 from_step, std::byte* to, i64 to_step, i64 count, std::size_t size);
/// Splits `count` pixels into one run of samples for each plane.
void split_pixels(const std::byte* pixels, std::span<std::byte* const> planes, i64 count, std::size_t size);
void merge_pixels(std::span<std::byte* const> planes, std::byte* pixels, i64 count, std::size_t size);

void swap_bytes(std::byte* samples, i64 count, std::size_t size);
/// Puts all samples' first bytes first, then their second, and so on, which compresses better; and back.
void shuffle_bytes(const std::byte* samples, std::byte* shuffled, i64 count, std::size_t size);
void unshuffle_bytes(const std::byte* shuffled, std::byte* samples, i64 count, std::size_t size);
/// Between signed and unsigned integers that are half their range apart.
void flip_signs(std::byte* samples, i64 count, std::size_t size);
/// Turns bool's 1 into 255.
void whiten(std::byte* samples, i64 count);
bool holds_only_bools(const std::byte* samples, i64 count);

}  // namespace sumac::io
