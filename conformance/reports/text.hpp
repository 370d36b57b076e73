// Strings from plugins and files, made harmless.
#pragma once

#include <string>
#include <string_view>

namespace isobit::conformance {

// Valid UTF-8 on one line, with '?' for all that a terminal would obey or XML would refuse.
std::string plain_text(std::string_view text);
// The same, escaped for HTML and XML, in content and in quoted attributes.
std::string markup_text(std::string_view text);

}  // namespace isobit::conformance
