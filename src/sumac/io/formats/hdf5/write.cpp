// Writes HDF5: the dataset "data", in chunks of whole rows that threads compress and the library only files.
#include "sumac/io/axes.hpp"
#include "sumac/io/deflate.hpp"
#include "sumac/io/encoder.hpp"
#include "sumac/io/formats/hdf5/library.hpp"
#include "sumac/io/naming.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace hdf5 {
namespace {

constexpr const char* kWriting = "write it";

i64 rows_in_chunk(const ImageInfo& info) { return rows_in_piece(info.shape, pixel_bytes(info)); }

Pieces dataset_pieces(const ImageInfo& info, Compression compression) {
  constexpr u64 kLibraryBytes = 16 << 20;
  const i64 pixels = rows_in_chunk(info) * info.shape.width;
  return {.pixels = pixels,
          .cut = Pieces::Cut::FixedInSlice,
          .is_quick = compression == Compression::None,
          .piece_bytes = 2 * most_deflated(pixels * pixel_bytes(info)),
          .thread_bytes = compressor_bytes(compression),
          .writer_bytes = kLibraryBytes};
}

/// Bool and f16 are as h5py has them.
Handle file_type_for(DType type) {
  const std::string name = fmt::format("H5T_{}{}LE_g",
                                       is_float(type)                           ? "IEEE_F"
                                       : is_signed(type) || type == DType::Bool ? "STD_I"
                                                                                : "STD_U",
                                       type == DType::F16 ? 32 : 8 * size_of(type));
  const hid_t standard = *static_cast<hid_t*>(library().find(name.c_str()));
  Handle made(type == DType::Bool ? SUMAC_H5(H5Tenum_create)(standard) : SUMAC_H5(H5Tcopy)(standard), kWriting);
  for (i8 value = 0; type == DType::Bool && value < 2; ++value)
    checked(SUMAC_H5(H5Tenum_insert)(made, value == 0 ? "FALSE" : "TRUE", &value), kWriting);
  if (type == DType::F16) {
    checked(SUMAC_H5(H5Tset_fields)(made, 15, 10, 5, 0, 10), kWriting);
    checked(SUMAC_H5(H5Tset_size)(made, 2), kWriting);
    checked(SUMAC_H5(H5Tset_ebias)(made, 15), kWriting);
  }
  return made;
}

/// Without times, the same image gives the same bytes.
Handle timeless_settings(hid_t kind) {
  Handle settings(SUMAC_H5(H5Pcreate)(kind), kWriting);
  checked(SUMAC_H5(H5Pset_obj_track_times)(settings, false), kWriting);
  return settings;
}

class DatasetEncoder : public Encoder {
 public:
  DatasetEncoder(Output& output, const ImageInfo& info, Compression compression)
      : name_(output.name()), info_(info), compression_(compression), letters_(numpy_axes_for(info)) {
    output.hand_over([&](const char* path) { in_turn([&] { create(path); }); });
  }

  void encode(Band /*piece*/, const Pixels& pixels, std::string& bytes, std::string& scratch) const override {
    interleave(pixels, bytes);
    bytes.resize(rows_in_chunk(info_) * info_.shape.width * pixel_bytes(info_));
    if (compression_ == Compression::None) return;
    const std::size_t size = size_of(info_.dtype);
    scratch.resize(bytes.size());
    shuffle_bytes(bytes_of(bytes), bytes_of(scratch), static_cast<i64>(bytes.size() / size), size);
    deflate_block(scratch, compression_, bytes);
  }

  void store(Band piece, std::string_view bytes) override {
    const i64 row = piece.first / info_.shape.width;
    const i64 slice = row / info_.shape.height;
    std::vector<hsize_t> first;
    for (const char letter : letters_) {
      first.push_back(letter == 'y'   ? row % info_.shape.height
                      : letter == 'z' ? slice % info_.depth_of_frame()
                      : letter == 't' ? slice / info_.depth_of_frame()
                                      : 0);
    }
    in_turn([&] {
      checked(SUMAC_H5(H5Dwrite_chunk)(dataset_, H5P_DEFAULT, 0, first.data(), bytes.size(), bytes.data()), kWriting);
    });
  }

  void finish() override {
    in_turn([&] { checked(SUMAC_H5(H5Fflush)(file_, H5F_SCOPE_LOCAL), kWriting); });
    dataset_ = file_ = {};
  }

 private:
  void in_turn(const std::function<void()>& work) const {
    const auto turn = take_turn();
    naming(name_, work);
  }

  void create(const char* path) {
    constexpr unsigned kTruncate = 2;
    constexpr unsigned kNominalLevel = 4;
    file_ =
        Handle(SUMAC_H5(H5Fcreate)(path, kTruncate, timeless_settings(SUMAC_H5(H5P_CLS_FILE_CREATE_ID_g)), H5P_DEFAULT),
               kWriting);
    const std::vector<i64> signed_lengths = lengths_along(letters_, info_);
    const std::vector<hsize_t> lengths(signed_lengths.begin(), signed_lengths.end());
    std::vector<hsize_t> chunk = lengths;
    std::fill_n(chunk.begin(), letters_.find('y'), 1);
    chunk[letters_.find('y')] = rows_in_chunk(info_);
    const auto axes = static_cast<int>(lengths.size());
    const Handle settings = timeless_settings(SUMAC_H5(H5P_CLS_DATASET_CREATE_ID_g));
    checked(SUMAC_H5(H5Pset_chunk)(settings, axes, chunk.data()), kWriting);
    if (compression_ != Compression::None) {
      checked(SUMAC_H5(H5Pset_shuffle)(settings), kWriting);
      checked(SUMAC_H5(H5Pset_deflate)(settings, kNominalLevel), kWriting);
    }
    const Handle space(SUMAC_H5(H5Screate_simple)(axes, lengths.data(), nullptr), kWriting);
    dataset_ = Handle(
        SUMAC_H5(H5Dcreate2)(file_, "data", file_type_for(info_.dtype), space, H5P_DEFAULT, settings, H5P_DEFAULT),
        kWriting);

    Notes notes = Notes::describing(info_);
    notes.set("axes", letters_);
    const std::string lines = notes.text("=");
    const char* const text = lines.c_str();
    const Handle scalar(SUMAC_H5(H5Screate)(H5S_SCALAR), kWriting);
    const Handle attribute(
        SUMAC_H5(H5Acreate2)(dataset_, kNotesAttribute, text_type(), scalar, H5P_DEFAULT, H5P_DEFAULT), kWriting);
    checked(SUMAC_H5(H5Awrite)(attribute, text_type(), static_cast<const void*>(&text)), kWriting);
  }

  std::string name_;
  ImageInfo info_;
  Compression compression_;
  std::string letters_;
  Handle file_;
  Handle dataset_;
};

}  // namespace
}  // namespace hdf5

const WriteCodec kHdf5Writer = {
    .pieces = hdf5::dataset_pieces, .open = open_encoder<hdf5::DatasetEncoder>, .holds_volumes = true};

}  // namespace sumac::io
