#include "sumac/io/foreign.hpp"

#include <array>

#include "sumac/core/error.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::string_view title;
  std::size_t offset;
  std::string_view signature;
  std::string_view remedy;
  /// Where files may lack the signature.
  std::string_view extension = {};
};

constexpr std::string_view kToPng = "Convert it to PNG, as with ImageMagick";
constexpr std::string_view kToOme = "Convert it to OME-TIFF with Bio-Formats' bfconvert";
constexpr std::string_view kToStream = "Pipe its frames in, as from ffmpeg -i FILE -f image2pipe -c:v ppm -";

constexpr std::array kForeign = {
    Foreign{"DICOM", 128, "DICM", "Convert the series to NIfTI with dcm2niix", ".dcm"},
    Foreign{"GIF", 0, "GIF87a", kToPng},
    Foreign{"GIF", 0, "GIF89a", kToPng},
    Foreign{"WebP", 8, "WEBPVP8", kToPng},
    Foreign{"HEIF", 4, "ftyphei", kToPng},
    Foreign{"HEIF", 4, "ftypmif1", kToPng},
    Foreign{"AVIF", 4, "ftypavi", kToPng},
    Foreign{"JPEG 2000", 0, "\0\0\0\x0cjP  "sv, "Convert it to TIFF with gdal_translate"},
    Foreign{"JPEG 2000", 0, "\xff\x4f\xff\x51", "Convert it to TIFF with gdal_translate"},
    Foreign{"Zeiss CZI", 0, "ZISRAWFILE\0"sv, kToOme},
    Foreign{"Nikon ND2", 0, "\xda\xce\xbe\x0a", kToOme},
    Foreign{"Leica LIF", 0, "\x70\0\0\0"sv, kToOme, ".lif"},
    Foreign{"MRC", 208, "MAP DA\0\0"sv, kToOme, ".mrc"},
    Foreign{"MRC", 208, "MAP DD\0\0"sv, kToOme, ".mrcs"},
    Foreign{"MRC", 208, "MAP \x11\x11", kToOme},
    Foreign{"HDF4", 0, "\x0e\x03\x13\x01", "Convert it to HDF5 with h4toh5"},
    Foreign{"video", 4, "ftyp", kToStream, ".mov"},
    Foreign{"video", 0, "\x1a\x45\xdf\xa3", kToStream, ".mpg"},
    Foreign{"video", 8, "AVI LIST", kToStream, ".mts"},
    Foreign{"video", 0, "YUV4MPEG2", kToStream},
};

}  // namespace

void refuse_foreign(const Source& source) {
  const std::string_view bytes = source.text();
  const std::string extension = lower_case(source.path.extension().native());
  for (const Foreign& format : kForeign) {
    const bool is_signed = format.offset < bytes.size() && bytes.substr(format.offset).starts_with(format.signature);
    if (is_signed || (!extension.empty() && extension == format.extension))
      throw Error("it is {}, which is not read. {}", format.title, format.remedy);
  }
}

}  // namespace sumac::io
