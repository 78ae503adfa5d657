#include "sumac/io/formats/hdf5/library.hpp"

#include <string>

#include "sumac/core/error.hpp"

namespace sumac::io::hdf5 {

const LateLibrary& library() {
  static const LateLibrary opened = [] {
    const LateLibrary hdf5(SUMAC_HDF5_FILE, "HDF5");
    SUMAC_SYMBOL_IN(hdf5, H5dont_atexit)();
    SUMAC_SYMBOL_IN(hdf5, H5open)();
    return hdf5;
  }();
  return opened;
}

std::unique_lock<std::recursive_mutex> take_turn() {
  static std::recursive_mutex mutex;
  std::unique_lock turn(mutex);
  SUMAC_H5(H5Eset_auto2)(H5E_DEFAULT, nullptr, nullptr);  // Each thread prints its errors until it is told not to.
  return turn;
}

void fail(const char* doing) {
  std::string cause;
  const auto note_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  SUMAC_H5(H5Ewalk2)(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &cause);
  if (cause.starts_with("truncated file")) throw Error("the file is cut short. Copy or export it again");
  std::erase(cause, '\n');
  throw Error("the HDF5 library cannot {}: {}", doing, cause);
}

Handle::Handle(hid_t id, const char* doing)
    : id_(new hid_t(checked(id, doing)), [](const hid_t* owned) {
        const auto turn = take_turn();
        SUMAC_H5(H5Idec_ref)(*owned);
        delete owned;
      }) {}

Handle text_type() {
  Handle type(SUMAC_H5(H5Tcopy)(SUMAC_H5(H5T_C_S1_g)));
  checked(SUMAC_H5(H5Tset_size)(type, H5T_VARIABLE));
  return type;
}

}  // namespace sumac::io::hdf5
