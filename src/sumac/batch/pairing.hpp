// Which file of a second input goes with each of the first's.
#pragma once

#include "sumac/batch/listing.hpp"

namespace sumac::batch {

class Pairing {
 public:
  /// `leads` is empty if they are the frames of a pipe. Throws Error if the files do not pair up.
  Pairing(Pair rule, const Input& lead_input, const std::vector<ListedFile>& leads, const Input& input,
          const std::vector<ListedFile>& files, const Warn& warn);

  /// Of the lead at that position. Throws Error if it has none.
  const ListedFile& partner(const ListedFile& lead, std::size_t position) const;

 private:
  /// The mirrored folders, and the stem or its number.
  using Key = std::pair<std::string_view, std::string_view>;

  Key key_of(const ListedFile& file) const;
  /// Throws Error if two have one key.
  std::vector<std::size_t> sorted(const std::vector<ListedFile>& files) const;
  [[noreturn]] void fail_as_unpaired(const ListedFile& file, const std::string& other_input) const;

  Pair rule_;
  const Input& input_;
  const std::vector<ListedFile>& files_;
  std::vector<std::size_t> by_key_;
};

}  // namespace sumac::batch
