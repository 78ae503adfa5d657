// Checks that any way of reading a file by bands gives the same samples.
#pragma once

#include <functional>
#include <random>

#include "io/helpers.hpp"

namespace sumac::test {

using Opener = std::function<io::Reader(const io::ReadOptions&)>;

/// Writes a file, and opens it.
Opener opener_of(const std::filesystem::path& path, std::string_view bytes);
/// Some channels of a box, by plain loops.
Image part_of(const Image& whole, const io::Box& box, const std::vector<std::size_t>& channels);
/// Fails the test unless the band, read into planes that are aligned to no more than they must be, is as in `expected`.
/// The channel `unwanted` is left out.
void require_band(const io::Reader& reader, Band band, const Image& expected, i64 unwanted = -1);
/// Reads a band at a time from top to bottom, with gaps if asked.
void require_pass(const io::Reader& reader, const Image& expected, std::mt19937& random, bool gaps);
/// Reads `whole` in two passes under each of `rounds` seeded choices of crop, channels and memory.
void require_bands(const Opener& open, const Image& whole, io::ReadOptions options = {}, int rounds = 8);

}  // namespace sumac::test
