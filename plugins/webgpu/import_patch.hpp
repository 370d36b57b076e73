// Redirecting the calls that one loaded library makes to a function of another.
#pragma once

#include <string_view>
#include <vector>

namespace isobit::webgpu {

// It lasts as long as this object. No other library is affected.
class ImportPatch {
 public:
  // `member` is any address in the library.
  ImportPatch(const void* member, std::string_view name, void* replacement);
  ImportPatch(const ImportPatch&) = delete;
  ImportPatch& operator=(const ImportPatch&) = delete;
  ~ImportPatch();

 private:
  struct Entry {
    void** place;
    void* original;
    bool is_protected;

    void set(void* function) const;
  };

  std::vector<Entry> entries_;
};

}  // namespace isobit::webgpu
