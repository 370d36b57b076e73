#include "chip.hpp"

#include <cstring>

#include "model.hpp"
#include "waveform.hpp"

namespace rtl {

Chip::Chip(const Options& options)
    : options_(options), context_(std::make_unique<VerilatedContext>()) {
  // The host owns the threads.
  context_->threads(1);
  context_->traceEverOn(!options.vcd_path.empty());
  model_ = std::make_unique<Vaccelerator>(context_.get(), "chip");
  if (!options.vcd_path.empty()) waveform_ = std::make_unique<Waveform>(*model_, options.vcd_path);
  results_.reserve(memory_words + pipeline_stages);
  pulse(model_->reset);
  save_waveform();
}

// Verilator finds the context through the calling thread, which need not be the one that made it.
Chip::~Chip() { Verilated::threadContextp(context_.get()); }

void Chip::tick() {
  for (const uint8_t level : {0, 1}) {
    model_->clock = level;
    model_->eval();
    if (waveform_) waveform_->sample();
  }
}

void Chip::pulse(uint8_t& pin) {
  pin = 1;
  tick();
  pin = 0;
}

void Chip::configure(const Setup& setup) {
  Verilated::threadContextp(context_.get());
  const auto code = [](isobit::Dtype dtype) { return dtype == ISOBIT_BOOL ? ISOBIT_U8 : dtype; };
  model_->operation = static_cast<uint8_t>(setup.operation);
  model_->operand_type = code(setup.operand_type);
  model_->result_type = code(setup.result_type);
  model_->has_bias = setup.bias_type != ISOBIT_NO_DTYPE;
  model_->bias_type = model_->has_bias ? setup.bias_type : model_->operand_type;
  model_->multipliers = options_.multipliers;
  model_->shift = setup.shift;
  model_->relu = setup.relu;
  model_->saturate = setup.saturate;
  model_->rectify = setup.rectify;
  pulse(model_->configure);
}

void Chip::write(Bank bank, int64_t address, const Word& word) {
  model_->write_address = address;
  std::memcpy(model_->write_data.data(), word.data(), word.size());
  pulse(bank == Bank::a ? model_->write_a : bank == Bank::b ? model_->write_b : model_->write_bias);
}

std::span<const uint64_t> Chip::run(const Tile& tile) {
  model_->last_row = tile.rows - 1;
  model_->last_column = tile.columns - 1;
  model_->last_word = tile.words - 1;
  model_->begins = tile.begins;
  model_->ends = tile.ends;
  pulse(model_->start);
  return collect();
}

std::span<const uint64_t> Chip::flush() {
  pulse(model_->flush);
  return collect();
}

std::span<const uint64_t> Chip::collect() {
  results_.clear();
  while (model_->busy) {
    tick();
    if (model_->result_valid) results_.push_back(model_->result);
  }
  return results_;
}

uint64_t Chip::cycles() const {
  return options_.counts_transfers ? model_->all_cycles : model_->busy_cycles;
}

void Chip::save_waveform() {
  if (waveform_) waveform_->flush();
}

}  // namespace rtl
