#include "sumac/io/formats/png/read_chunks.hpp"

#include <string>

#include "sumac/core/error.hpp"
#include "sumac/io/bytes.hpp"
#include "sumac/io/formats/png/png.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// A chunk has its size and type before its data, and a checksum after.
constexpr std::size_t kHead = 8;
constexpr std::size_t kFraming = kHead + 4;
constexpr std::size_t kPiece = 256 << 10;

struct Chunk {
  std::string type;
  std::string_view data;
  std::size_t end;
};

[[noreturn]] void fail_as_cut() { throw Error("the file is cut short. Copy or export it again"); }

Chunk chunk_at(const Source& source, std::size_t at) {
  if (at + kFraming > source.bytes.size()) fail_as_cut();
  std::string head(kHead, '\0');
  source.copy(static_cast<i64>(at), {bytes_of(head), head.size()});
  const std::size_t size = big_endian_at(head, 0, 4);
  if (at + kFraming + size > source.bytes.size()) fail_as_cut();
  return {head.substr(4), source.text().substr(at + kHead, size), at + kFraming + size};
}

void require_checksum(const Source& source, const Chunk& chunk, u32 checksum) {
  if (checksum != big_endian_at(source.text(), chunk.end - 4, 4))
    fail_as_damaged_png("the checksum of " + excerpt(chunk.type) + " fails");
}

/// The end of the last chunk of pixel data, if it starts near the file's end; otherwise `from`.
std::size_t end_of_data(std::string_view file, std::size_t from) {
  const std::string_view tail = file.substr(std::max(from, file.size() - std::min(file.size(), kPiece)));
  for (std::size_t at = tail.rfind("IDAT"); at != std::string_view::npos && at >= 4; at = tail.rfind("IDAT", at - 1)) {
    const std::size_t size = big_endian_at(tail, at - 4, 4);
    const std::size_t end = at - 4 + kFraming + size;
    if (end <= tail.size() && png_checksum("IDAT", tail.substr(at + 4, size)) == big_endian_at(tail, end - 4, 4))
      return file.size() - tail.size() + end;
  }
  return from;
}

}  // namespace

void fail_as_damaged_png(std::string_view cause) {
  throw Error("the PNG data is damaged ({}). Copy or export it again", cause);
}

std::vector<PngChunk> survey_chunks(const Source& source, const Warn& warn) {
  constexpr i64 kMostWalked = 256;
  std::vector<PngChunk> others;
  i64 walked = 0;
  Chunk chunk{{}, {}, kPngSignature.size()};
  while (chunk.type != "IEND") {
    chunk = chunk_at(source, chunk.end);
    if (chunk.type == "IDAT" || chunk.type == "fdAT") {
      if (++walked == kMostWalked) chunk.end = end_of_data(source.text(), chunk.end);
      continue;
    }
    require_checksum(source, chunk, png_checksum(chunk.type, chunk.data));
    others.push_back({chunk.type, chunk.data});
    if (chunk.type == "acTL") warn("it is an animation (APNG), and only its first picture is read");
  }
  if (source.text().substr(chunk.end).starts_with(kPngSignature))
    warn("more pictures follow the first, and are not read");
  return others;
}

CheckedChunks::CheckedChunks(const Source& source) : source_(source), trail_(source), position_(kPngSignature.size()) {}

std::string_view CheckedChunks::next_data() {
  while (data_.empty() && !has_ended_) check_next();
  const std::string_view piece = data_.substr(0, kPiece);
  data_.remove_prefix(piece.size());
  if (!piece.empty()) trail_.reach(piece);
  return piece;
}

void CheckedChunks::check_until(std::size_t end) {
  while (position_ < end && !has_ended_) check_next();
}

void CheckedChunks::check_next() {
  const Chunk chunk = chunk_at(source_, position_);
  u32 checksum = png_checksum(chunk.type, {});
  for (std::size_t at = 0; at < chunk.data.size(); at += kPiece) {
    const std::string_view piece = chunk.data.substr(at, kPiece);
    trail_.reach(piece);
    checksum = libdeflate_crc32(checksum, piece.data(), piece.size());
  }
  require_checksum(source_, chunk, checksum);
  position_ = chunk.end;
  has_ended_ = chunk.type == "IEND";
  data_ = chunk.type == "IDAT" ? chunk.data : "";
}

}  // namespace sumac::io
