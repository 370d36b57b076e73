// A file that appears whole, or not at all.
#pragma once

#include <isobit/files.h>

#include <isobit/cpp/sparse.hpp>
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
  void write(const Csr& matrix) const {
    const isobit_csr raw = matrix.raw();
    check(isobit_append_csr(handle_.get(), &raw, nullptr, 1));
  }
  // Several, by name, into .safetensors.
  void write(const std::vector<std::pair<std::string, Csr>>& matrices) const {
    std::vector<const char*> names;
    std::vector<isobit_csr> raw;
    for (const auto& [name, matrix] : matrices) {
      names.push_back(name.c_str());
      raw.push_back(matrix.raw());
    }
    check(isobit_append_csr(handle_.get(), raw.data(), names.data(), detail::count(raw)));
  }
  void commit() const { check(isobit_commit_file(handle_.get())); }

 private:
  Handle<isobit_file, isobit_close_file> handle_;
};

}  // namespace isobit
