// The keywords of a call.
#pragma once

#include <isobit/cpp/call.hpp>

#include "host/python/native/bridge.hpp"
#include "host/python/native/place.hpp"

namespace isobit::python {

struct Keywords {
  Settings settings;
  Place* place = nullptr;
  nb::handle out;
};

// Nothing if one is neither a setting nor an attribute. None is every keyword's default.
std::optional<Keywords> read_keywords(const isobit_op_info& op, const nb::dict& given);

}  // namespace isobit::python
