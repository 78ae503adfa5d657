#include "sumac/io/zip.hpp"

namespace sumac::io {
namespace {

[[noreturn]] void fail_as_damaged_zip() {
  throw Error("the ZIP archive is cut short or damaged. Copy or export it again");
}

/// The bytes of a record, which must start with its mark.
std::string record_at(const Source& archive, u64 offset, u64 size, std::string_view mark) {
  if (offset > archive.bytes.size() || size > archive.bytes.size() - offset) fail_as_damaged_zip();
  std::string record(size, '\0');
  archive.copy(static_cast<i64>(offset), {bytes_of(record), size});
  if (!record.starts_with(mark)) fail_as_damaged_zip();
  return record;
}

std::string directory_of(const Source& archive) {
  constexpr std::size_t kEndBytes = 22;
  constexpr std::size_t kLocatorBytes = 20;
  constexpr std::size_t kEnd64Bytes = 56;
  constexpr std::size_t kLongestComment = 0xffff;
  const std::size_t searched = std::min(archive.bytes.size(), kLocatorBytes + kEndBytes + kLongestComment);
  const std::string tail = record_at(archive, archive.bytes.size() - searched, searched, "");
  const std::size_t end = searched < kEndBytes ? std::string::npos : tail.rfind(kZipEndMark, searched - kEndBytes);
  if (end == std::string::npos) fail_as_damaged_zip();
  if (end < kLocatorBytes || tail.compare(end - kLocatorBytes, 4, kZip64LocatorMark) != 0)
    return record_at(archive, little_endian_at(tail, end + 16, 4), little_endian_at(tail, end + 12, 4), "");
  const std::string wide =
      record_at(archive, little_endian_64_at(tail, end - kLocatorBytes + 8), kEnd64Bytes, kZip64EndMark);
  return record_at(archive, little_endian_64_at(wide, 48), little_endian_64_at(wide, 40), "");
}

void read_wide_fields(std::string_view extras, ZipMember& member) {
  constexpr u32 kZip64 = 1;
  while (extras.size() >= 4 && little_endian_at(extras, 0, 2) != kZip64)
    extras.remove_prefix(std::min<std::size_t>(4 + little_endian_at(extras, 2, 2), extras.size()));
  std::size_t next = 4;
  for (u64* field : {&member.size, &member.stored_size, &member.header_offset}) {
    if (*field == kZipOverflow) *field = little_endian_64_at(extras, std::exchange(next, next + 8));
  }
}

}  // namespace

Gzipped ZipMember::in(const Source& archive) const {
  using namespace std::string_literals;
  constexpr std::size_t kHeaderBytes = 30;
  if (flags % 2 != 0 || (method != 0 && !is_deflated()))
    throw Error("its ZIP archive is encrypted, or compressed by other means than deflate. Unpack it");
  const std::string header = record_at(archive, header_offset, kHeaderBytes, kZipMemberMark);
  const u64 start = header_offset + kHeaderBytes + little_endian_at(header, 26, 2) + little_endian_at(header, 28, 2);
  if (start > archive.bytes.size() || stored_size > archive.bytes.size() - start ||
      (!is_deflated() && size != stored_size))
    fail_as_damaged_zip();
  return {archive,
          {static_cast<i64>(start), static_cast<i64>(stored_size)},
          "\x1f\x8b\x08\0\0\0\0\0\0\x03"s,
          little_endian(checksum) + little_endian(static_cast<u32>(size))};
}

std::map<std::string, ZipMember, std::less<>> zip_members(const Source& archive) {
  constexpr std::size_t kEntryBytes = 46;
  const std::string directory = directory_of(archive);
  std::map<std::string, ZipMember, std::less<>> members;
  for (std::string_view rest = directory; !rest.empty();) {
    const auto field = [&](std::size_t offset, std::size_t size) { return little_endian_at(rest, offset, size); };
    const std::size_t size = kEntryBytes + field(28, 2) + field(30, 2) + field(32, 2);
    if (!rest.starts_with(kZipEntryMark) || size > rest.size()) fail_as_damaged_zip();
    ZipMember member{field(24, 4), field(20, 4), field(42, 4), field(10, 2), field(8, 2), field(16, 4)};
    read_wide_fields(rest.substr(kEntryBytes + field(28, 2), field(30, 2)), member);
    members.insert_or_assign(std::string(rest.substr(kEntryBytes, field(28, 2))), member);
    rest.remove_prefix(size);
  }
  return members;
}

}  // namespace sumac::io
