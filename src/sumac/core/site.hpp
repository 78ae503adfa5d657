// Where a file says that its pixels lie, in terms that two files can be compared in.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/core/placement.hpp"

namespace sumac {

struct Site {
  enum class Kind : u8 { Map, Space, Window };

  Kind kind;
  /// With three axes only in a space. Anatomical spaces are turned to left-posterior-superior.
  Placement placement;
  /// The parameters of its reference system. One that is missing could be anything.
  std::map<int, std::string> system = {};
  /// The system, for messages.
  std::string title = {};
  std::string unit = {};
};

/// Those that the header gives, with the most telling first. A spacing alone gives none.
std::vector<Site> sites_of(const ImageInfo& info);

}  // namespace sumac
