// The samples of an HDF5 dataset.
#pragma once

#include "sumac/io/axes.hpp"
#include "sumac/io/formats/hdf5/library.hpp"

namespace sumac::io::hdf5 {

struct Dataset {
  Handle file;
  Handle id;
  std::vector<i64> lengths = {};
  /// Nothing unless it holds numbers of a type that sumac has.
  std::optional<DType> dtype = {};
  bool big_endian = false;
  /// Whether all the bits of a sample count.
  bool is_whole = true;
};

/// The library only finds the samples, so that threads decode them; unless it alone knows how they are stored.
void set_dataset(Decoder& decoder, const Source& source, const Dataset& dataset, const std::string& letters,
                 Layout layout);

}  // namespace sumac::io::hdf5
