// libtiff's input, output and errors, and the tags that hold geometry.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <mutex>

#include "sumac/io/formats/tiff.hpp"

namespace sumac::io {
namespace {

struct NumbersTag {
  u32 tag;
  std::vector<f64> Georeference::* field;
};

constexpr std::array<NumbersTag, 4> kGeoNumberTags = {{{33550, &Georeference::pixel_scale},
                                                       {33922, &Georeference::tie_points},
                                                       {34264, &Georeference::transformation},
                                                       {34736, &Georeference::key_numbers}}};
constexpr u32 kGeoKeysTag = 34735;
constexpr u32 kGeoTextTag = 34737;

/// libtiff must be told of GeoTIFF's and GDAL's tags anew for each page.
void declare_geo_tags(TIFF* tiff) {
  static const std::vector<TIFFFieldInfo> tags = [] {
    static std::string name = "GeoTIFF";
    const auto declare = [](u32 tag, TIFFDataType type) {
      const bool counted = type != TIFF_ASCII;
      const short count = counted ? TIFF_VARIABLE2 : TIFF_VARIABLE;
      return TIFFFieldInfo{tag, count, count, type, FIELD_CUSTOM, 1, static_cast<u8>(counted), name.data()};
    };
    std::vector all = {declare(kGeoKeysTag, TIFF_SHORT), declare(kGeoTextTag, TIFF_ASCII),
                       declare(TIFFTAG_GDAL_NODATA, TIFF_ASCII)};
    for (const NumbersTag& numbers : kGeoNumberTags) all.push_back(declare(numbers.tag, TIFF_DOUBLE));
    return all;
  }();
  TIFFMergeFieldInfo(tiff, tags.data(), tags.size());
}

template <class T>
std::vector<f64> numbers_of(TIFF* tiff, u32 tag) {
  u32 count = 0;
  T* values = nullptr;
  return TIFFGetField(tiff, tag, &count, &values) == 1 ? std::vector<f64>(values, values + count) : std::vector<f64>();
}

Tiff& self_of(void* handle) { return *static_cast<Tiff*>(handle); }

}  // namespace

Tiff::Tiff(std::string_view file) : file_(file) {
  open("rm");
  check_directory(true);
}

Tiff::Tiff(Output& output, bool big) : output_(&output), descriptor_(output.seekable_descriptor()) {
  open(big ? "wl8" : "wl");
}

void Tiff::open(const char* mode) {
  static std::once_flag once;
  std::call_once(once, TIFFSetTagExtender, declare_geo_tags);
  const auto read = [](thandle_t handle, void* bytes, tmsize_t size) -> tmsize_t {
    Tiff& self = self_of(handle);
    if (self.output_ != nullptr) return ::read(self.descriptor_, bytes, size);
    const auto count = static_cast<tmsize_t>(
        self.file_.copy(static_cast<char*>(bytes), size, std::min(self.position_, self.file_.size())));
    self.position_ += count;
    self.ran_out_ |= count < size;
    return count;
  };
  const auto write = [](thandle_t handle, void* bytes, tmsize_t size) -> tmsize_t {
    for (tmsize_t done = 0; done < size;) {
      const ssize_t count = ::write(self_of(handle).descriptor_, static_cast<char*>(bytes) + done, size - done);
      if (count < 0) self_of(handle).write_error_ = errno;
      if (count < 0) return done;
      done += count;
    }
    return size;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    Tiff& self = self_of(handle);
    if (self.output_ != nullptr) return lseek(self.descriptor_, static_cast<off_t>(offset), whence);
    return self.position_ = offset + (whence == SEEK_CUR ? self.position_ : whence == SEEK_END ? self.file_.size() : 0);
  };
  const auto size = [](thandle_t handle) -> toff_t { return self_of(handle).file_.size(); };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  handle_.reset(TIFFClientOpenExt(
      "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr, options.get()));
  if (!handle_) check(false);
}

int Tiff::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (self_of(self).message_.empty()) self_of(self).message_ = text.data();
  return 1;
}

/// The JPEG and fax decoders only warn of damaged data, and fill in the rest.
int Tiff::on_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments) {
  const std::string_view name = module != nullptr ? module : "";
  return name == "JPEGLib" || name.starts_with("Fax") ? on_error(tiff, self, module, format, arguments) : 1;
}

void Tiff::check(bool succeeded) const {
  if (write_error_ != 0) output_->fail(write_error_);
  if (ran_out_) throw Error("the file is cut short. Copy or export it again");
  if (succeeded && message_.empty()) return;
  const std::string cause = message_.empty() ? "libtiff gives no cause" : message_;
  if (output_ != nullptr) throw Error("{}: cannot write: {}", output_->name(), cause);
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

void Tiff::take_geometry(Geometry& geometry) const {
  if (const std::optional<Resolution> resolution = std::exchange(geometry.resolution, {})) {
    TIFFSetField(get(), TIFFTAG_XRESOLUTION, resolution->x);
    TIFFSetField(get(), TIFFTAG_YRESOLUTION, resolution->y);
    TIFFSetField(get(), TIFFTAG_RESOLUTIONUNIT, static_cast<int>(resolution->unit));
  }
  if (const std::optional<int> orientation = std::exchange(geometry.orientation, {}))
    TIFFSetField(get(), TIFFTAG_ORIENTATION, *orientation);
  const Georeference place = std::exchange(geometry.georeference, {});
  for (const auto& [tag, member] : kGeoNumberTags) {
    if (!(place.*member).empty())
      TIFFSetField(get(), tag, static_cast<u32>((place.*member).size()), (place.*member).data());
  }
  std::vector<u16> keys(place.keys.size());
  std::ranges::transform(place.keys, keys.begin(),
                         [](f64 key) { return key >= 0 && key <= 0xffff ? static_cast<u16>(key) : u16{0}; });
  if (!keys.empty()) TIFFSetField(get(), kGeoKeysTag, static_cast<u32>(keys.size()), keys.data());
  if (!place.key_text.empty()) TIFFSetField(get(), kGeoTextTag, place.key_text.c_str());
}

}  // namespace sumac::io
