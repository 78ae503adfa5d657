// libtiff's input and errors, and the tags that hold geometry.
#include <algorithm>
#include <array>
#include <cstdio>

#include "sumac/io/formats/tiff/read.hpp"

namespace sumac::io {
namespace {

template <class T>
std::vector<f64> numbers_of(TIFF* tiff, u32 tag) {
  u32 count = 0;
  T* values = nullptr;
  return TIFFGetField(tiff, tag, &count, &values) == 1 ? std::vector<f64>(values, values + count) : std::vector<f64>();
}

Tiff& self_of(void* handle) { return *static_cast<Tiff*>(handle); }

}  // namespace

Tiff::Tiff(const Source& source, Reading reading) : cursor_(source), reading_(reading) {
  open();
  check_directory(true);
}

void Tiff::go_to(u64 directory) {
  check_directory(TIFFCurrentDirOffset(get()) == directory || TIFFSetSubDirectory(get(), directory) == 1);
}

void Tiff::open() {
  register_tags();
  const auto read = [](thandle_t handle, void* bytes, tmsize_t size) -> tmsize_t {
    Tiff& self = self_of(handle);
    try {
      const auto count = static_cast<tmsize_t>(self.cursor_.read(std::span(static_cast<std::byte*>(bytes), size)));
      self.ran_out_ |= count < size;
      return count;
    } catch (const Error& error) {
      self.message_ = error.what();
      return -1;
    }
  };
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    Cursor& cursor = self_of(handle).cursor_;
    cursor.seek(offset + (whence == SEEK_CUR   ? cursor.position()
                          : whence == SEEK_END ? cursor.source().bytes.size()
                                               : 0));
    return cursor.position();
  };
  const auto size = [](thandle_t handle) -> toff_t { return self_of(handle).source().bytes.size(); };
  const auto map = [](thandle_t handle, void** bytes, toff_t* length) {
    *bytes = self_of(handle).source().bytes.data();
    *length = self_of(handle).source().bytes.size();
    return 1;
  };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  handle_.reset(TIFFClientOpenExt(
      "TIFF", reading_ == Reading::Mapped ? "r" : "rm", this, read, write, seek, [](thandle_t) { return 0; }, size, map,
      nullptr, options.get()));
  if (!handle_) check(false);
}

int Tiff::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (self_of(self).message_.empty()) self_of(self).message_ = text.data();
  return 1;
}

/// The JPEG and fax decoders only warn of damaged data, and fill in the rest. A JPEG that is smaller than its block
/// leaves the rest unwritten. PackBits only warns of a run that goes on into the next line, which it loses when it
/// decodes by lines.
int Tiff::on_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments) {
  const std::string_view name = module != nullptr ? module : "";
  const bool loses_run = name == "PackBitsDecode" && self_of(self).reading_ == Reading::Mapped;
  const bool is_short = std::string_view(format).starts_with("Improper JPEG strip/tile size");
  return name == "JPEGLib" || is_short || name.starts_with("Fax") || loses_run
             ? on_error(tiff, self, module, format, arguments)
             : 1;
}

void Tiff::check(bool succeeded) const {
  if (ran_out_) throw Error("the file is cut short. Copy or export it again");
  if (succeeded && message_.empty()) return;
  const std::string cause = message_.empty() ? "libtiff gives no cause" : message_;
  throw Error("the TIFF data is cut short, damaged or of a rare kind ({}). Copy or export it again", cause);
}

void Tiff::check_directory(bool succeeded) {
  if (succeeded) message_.clear();
  check(succeeded);
}

std::string Tiff::text(u32 tag) const {
  const char* value = nullptr;
  return TIFFGetField(get(), tag, &value) == 1 && value != nullptr ? value : "";
}

Tiff::Entry Tiff::entry(u32 tag) const {
  const std::string_view file = source().text();
  const bool big_endian = TIFFIsBigEndian(get()) != 0;
  const auto number_at = [&](u64 offset, u64 size) {
    u64 number = 0;
    for (u64 i = 0; i < size && offset + i < file.size(); ++i)
      number |= u64{static_cast<u8>(file[offset + i])} << 8 * (big_endian ? size - 1 - i : i);
    return number;
  };
  // An entry is a tag, a type, a count, and then the values if they fit or else their place.
  const u64 word = TIFFIsBigTIFF(get()) != 0 ? 8 : 4;
  const u64 count_size = word == 8 ? 8 : 2;
  u64 at = TIFFCurrentDirOffset(get()) + count_size;
  u64 left = number_at(at - count_size, count_size);
  for (; left > 0 && at < file.size() && number_at(at, 2) != tag; --left) at += 4 + 2 * word;
  const u64 type = number_at(at + 2, 2);
  if (left == 0 || type == TIFF_NOTYPE || type > TIFF_IFD8) return {};

  Entry entry{static_cast<TIFFDataType>(type), number_at(at + 4, word)};
  const u64 width = TIFFDataWidth(entry.type);
  if (width == 0 || entry.count > file.size() / width) return entry;
  const u64 size = entry.count * width;
  const u64 start = size <= word ? at + 4 + word : number_at(at + 4 + word, word);
  if (start > file.size() - size) return entry;
  entry.bytes = file.substr(start, size);
  if (big_endian) reverse_each(entry.bytes, entry.type == TIFF_RATIONAL ? 4 : width);
  return entry;
}

Geometry Tiff::geometry() const {
  Geometry geometry;
  geometry.resolution = Resolution::checked(field<f32>(TIFFTAG_XRESOLUTION), field<f32>(TIFFTAG_YRESOLUTION),
                                            static_cast<Resolution::Unit>(field<u16>(TIFFTAG_RESOLUTIONUNIT)));
  if (u16 orientation = 0; TIFFGetField(get(), TIFFTAG_ORIENTATION, &orientation) == 1)
    geometry.orientation = orientation;
  Georeference& place = geometry.georeference;
  for (const auto& [tag, member] : kGeoNumberTags) place.*member = numbers_of<f64>(get(), tag);
  place.keys = numbers_of<u16>(get(), kGeoKeysTag);
  place.key_text = text(kGeoTextTag);
  return geometry;
}

}  // namespace sumac::io
