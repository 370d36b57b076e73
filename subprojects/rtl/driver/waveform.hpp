// A VCD file of every signal of the chip but its memories' contents.
#pragma once

#include <string>

#include "model.hpp"

namespace rtl {

class Waveform {
 public:
  // Takes PATH.2, PATH.3 and so on while another is writing PATH. Throws if the file cannot be
  // made. The model must outlive this.
  Waveform(Vaccelerator& model, const std::string& path);

  // Records the signals as they are, half a cycle after the last call.
  void sample() { trace_.dump(time_++); }
  // Brings the file up to date. Throws if any write has failed.
  void flush();

 private:
  // Verilator's own ends the process when a write fails.
  struct File final : VerilatedVcdFile {
    bool open(const std::string& name) override;
    void close() override;
    ssize_t write(const char* bytes, ssize_t count) override;
    int descriptor = -1;
    int error = 0;
  };

  [[noreturn]] void fail(int error) const;

  std::string path_;
  File file_;
  VerilatedVcdC trace_{&file_};
  uint64_t time_ = 0;
};

}  // namespace rtl
