// A file that appears whole, or not at all.
#pragma once

#include <isobit/files.h>

#include <isobit/cpp/tensor.hpp>
#include <string>
#include <string_view>

namespace isobit {

// Nothing at the path changes until `commit`.
class PendingFile {
 public:
  explicit PendingFile(const std::string& path) {
    isobit_file file;
    check(isobit_begin_file(path.c_str(), &file));
    handle_ = Handle<isobit_file, isobit_close_file>(file);
  }

  void write(std::string_view bytes) const {
    check(isobit_append_bytes(handle_.get(), bytes.data(), bytes.size()));
  }
  void write(const Tensor& tensor) const {
    check(isobit_append_tensors(handle_.get(), &tensor.raw(), nullptr, 1));
  }
  void commit() const { check(isobit_commit_file(handle_.get())); }

 private:
  Handle<isobit_file, isobit_close_file> handle_;
};

}  // namespace isobit
