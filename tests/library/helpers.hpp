#pragma once

#include <algorithm>
#include <sumac/sumac.hpp>

#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {

using Floats = std::vector<float>;

inline bool has_gpu() {
  if (!is_backend_wanted("cuda")) return false;
  try {
    evaluate(0, Device::cuda());
    return true;
  } catch (const std::runtime_error& error) {
    report_missing_gpu(error.what());
    return false;
  }
}

inline std::vector<Device> devices() {
  std::vector<Device> found;
  if (is_backend_wanted("cpu")) found.push_back(Device::cpu());
  if (has_gpu()) found.push_back(Device::cuda());
  return found;
}

template <class T = float>
std::vector<T> samples_of(const Expression& expression) {
  const Image image = evaluate(evaluate(expression), Device::cpu());
  std::vector<T> samples;
  for (std::int64_t i = 0; i < image.shape().channels; ++i)
    std::ranges::copy(image.channel(i).as<T>(), std::back_inserter(samples));
  return samples;
}

inline Floats pattern(std::size_t size) {
  Floats samples(size);
  for (std::size_t i = 0; i < size; ++i) samples[i] = static_cast<float>(i * 7919 % 1009);
  return samples;
}

}  // namespace sumac::test
