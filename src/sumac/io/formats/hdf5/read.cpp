// Reads one dataset of an HDF5 file.
#include <algorithm>

#include "sumac/io/formats/hdf5/read_samples.hpp"
#include "sumac/io/formats/npy/npy.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/parts.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace hdf5 {
namespace {

/// What came from a pipe has no name, so the library gets its bytes where they lie.
Handle open_file(const Source& source) {
  constexpr unsigned kReadOnly = 0;
  if (std::error_code unreachable; std::filesystem::is_regular_file(source.path, unreachable))
    return Handle(SUMAC_H5(H5Fopen)(source.path.c_str(), kReadOnly, H5P_DEFAULT));
  H5FD_file_image_callbacks_t lend = {
      .image_malloc = [](std::size_t, H5FD_file_image_op_t, void* bytes) { return bytes; },
      .image_memcpy = [](void* to, const void*, std::size_t, H5FD_file_image_op_t, void*) { return to; },
      .image_realloc = [](void*, std::size_t, H5FD_file_image_op_t, void*) -> void* { return nullptr; },
      .image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; },
      .udata_copy = [](void* bytes) { return bytes; },
      .udata_free = [](void*) { return 0; },
      .udata = source.bytes.data()};
  const Handle access(SUMAC_H5(H5Pcreate)(SUMAC_H5(H5P_CLS_FILE_ACCESS_ID_g)));
  checked(SUMAC_H5(H5Pset_fapl_core)(access, 1, false));
  checked(SUMAC_H5(H5Pset_file_image_callbacks)(access, &lend));
  checked(SUMAC_H5(H5Pset_file_image)(access, source.bytes.data(), source.bytes.size()));
  static u64 opened = 0;
  return Handle(SUMAC_H5(H5Fopen)(fmt::format("/dev/null/{}", opened++).c_str(), kReadOnly, access));
}

/// h5py stores bool as an enumeration of FALSE and TRUE.
void read_type(Dataset& dataset) {
  const Handle own(SUMAC_H5(H5Dget_type)(dataset.id));
  const bool is_enumeration = SUMAC_H5(H5Tget_class)(own) == H5T_ENUM;
  const Handle type = is_enumeration ? Handle(SUMAC_H5(H5Tget_super)(own)) : own;
  const H5T_class_t kind = SUMAC_H5(H5Tget_class)(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return;
  const std::size_t size = SUMAC_H5(H5Tget_size)(type);
  const H5T_order_t order = SUMAC_H5(H5Tget_order)(type);
  dataset.is_whole = SUMAC_H5(H5Tget_precision)(type) == 8 * size;
  dataset.big_endian = order == H5T_ORDER_BE;
  const std::size_t usual_bias = size == 2 ? 15 : size == 4 ? 127 : 1023;
  if (order == H5T_ORDER_VAX ||
      (kind == H5T_FLOAT && (!dataset.is_whole || SUMAC_H5(H5Tget_ebias)(type) != usual_bias)))
    return;
  const bool is_bool = is_enumeration && size == 1 && SUMAC_H5(H5Tget_nmembers)(own) == 2 &&
                       SUMAC_H5(H5Tget_member_index)(own, "TRUE") == 1;
  const char letter = is_bool ? 'b' : kind == H5T_FLOAT ? 'f' : SUMAC_H5(H5Tget_sign)(type) == H5T_SGN_NONE ? 'u' : 'i';
  dataset.dtype = parse_npy_type(letter + std::to_string(size));
}

/// Nothing if there is none of that name.
std::optional<Dataset> open_dataset(const Handle& file, const std::string& name) {
  const hid_t id = SUMAC_H5(H5Dopen2)(file, name.c_str(), H5P_DEFAULT);
  if (id < 0) return std::nullopt;
  Dataset dataset{file, Handle(id)};
  const Handle space(SUMAC_H5(H5Dget_space)(id));
  std::vector<hsize_t> lengths(checked(SUMAC_H5(H5Sget_simple_extent_ndims)(space)));
  checked(SUMAC_H5(H5Sget_simple_extent_dims)(space, lengths.data(), nullptr));
  dataset.lengths.assign(lengths.begin(), lengths.end());
  if (!lengths.empty()) read_type(dataset);
  return dataset;
}

std::vector<NamedArray> numeric_datasets(const Handle& file) {
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5O_info_t* object, void* found) -> herr_t {
    if (object->type == H5O_TYPE_DATASET)
      static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    return 0;
  };
  checked(SUMAC_H5(H5Ovisit2)(file, H5_INDEX_NAME, H5_ITER_INC, note, &names, H5O_INFO_BASIC));
  std::vector<NamedArray> arrays;
  for (const std::string& name : names) {
    const std::optional<Dataset> dataset = open_dataset(file, name);
    if (!dataset) fail("read it");
    if (dataset->dtype) arrays.push_back({name, dataset->lengths});
  }
  return arrays;
}

Notes notes_of(const Dataset& dataset) {
  if (SUMAC_H5(H5Aexists)(dataset.id, kNotesAttribute) <= 0) return {};
  const Handle attribute(SUMAC_H5(H5Aopen)(dataset.id, kNotesAttribute, H5P_DEFAULT));
  char* text = nullptr;
  if (SUMAC_H5(H5Sget_simple_extent_npoints)(Handle(SUMAC_H5(H5Aget_space)(attribute))) != 1 ||
      SUMAC_H5(H5Aread)(attribute, text_type(), static_cast<void*>(&text)) < 0 || text == nullptr)
    return {};
  const std::string copy = text;
  SUMAC_H5(H5free_memory)(text);
  return Notes::parse(copy);
}

Decoder open_hdf5(const Source& source, const ReadOptions& options) {
  const auto turn = take_turn();
  const Handle file = open_file(source);
  const std::vector<NamedArray> arrays = options.part.empty() ? numeric_datasets(file) : std::vector<NamedArray>();
  const std::string name = options.part.empty() ? sole_array(arrays, "datasets", options).name : options.part;
  const std::optional<Dataset> dataset = open_dataset(file, name);
  if (!dataset) fail_to_find_part(numeric_datasets(file), options);
  if (!dataset->dtype)
    throw Error("its dataset {} is not an array of integers, or of floats of up to 64 bits", excerpt(name));

  const Notes notes = notes_of(*dataset);
  std::string letters = notes.get("axes").value_or("");
  if (!options.axes.empty()) require_axes(letters = options.axes, dataset->lengths);
  if (!fit_axes(letters, dataset->lengths)) letters = implied_numpy_axes(dataset->lengths, options.warn);
  const Array array = dense_array(dataset->lengths, letters, *dataset->dtype);
  Decoder decoder = array.decoder();
  notes.apply_to(decoder.info, decoder.frames());
  list_parts(decoder.contents, arrays, name);
  set_dataset(decoder, source, *dataset, letters, array.layout);
  return decoder;
}

/// A block of the user's may come first, as in MATLAB's files.
bool is_hdf5(std::string_view bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset = std::max<std::size_t>(2 * offset, 512)) {
    if (bytes.substr(offset).starts_with("\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

}  // namespace
}  // namespace hdf5

const ReadCodec kHdf5Reader = {
    .recognises = hdf5::is_hdf5, .open = hdf5::open_hdf5, .takes_part = true, .takes_axes = true};

}  // namespace sumac::io
