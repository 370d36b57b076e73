#include "tiler.hpp"

#include <algorithm>

namespace rtl {
namespace {

struct Range {
  int64_t first;
  int64_t count;
};

template <class Visit>
void for_each_piece(int64_t total, int64_t most, Visit visit) {
  for (int64_t first = 0; first < total; first += most) {
    visit(Range{first, std::min(most, total - first)});
  }
}

}  // namespace

// One job on its way through the chip.
class Tiler::Pass {
 public:
  Pass(Tiler& tiler, const Job& job, const Places& places)
      : chip_(tiler.chip_),
        targets_(tiler.targets_),
        job_(job),
        places_(places),
        output_(places.output, job.output.dtype),
        output_axes_(job.output),
        capacity_(tiler.options_.words),
        term_bytes_(isobit::element_bytes(job.setup.operand_type)),
        terms_per_word_(std::min(tiler.options_.multipliers, word_bits / 8 / term_bytes_)),
        // An empty sum still has its bias and its rounding.
        line_words_(
            std::max<int64_t>((job.a.terms.count() + terms_per_word_ - 1) / terms_per_word_, 1)) {}

  void run() {
    const int64_t tile_lines = std::max<int64_t>(capacity_ / line_words_, 1);
    const int64_t matrices = output_axes_.count() / (job_.rows * job_.columns);
    chip_.configure(job_.setup);
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
      for_each_piece(job_.columns, tile_lines, [&](Range columns) {
        // Each output takes a word of the bias memory.
        const int64_t tile_rows = std::min(tile_lines, capacity_ / columns.count);
        for_each_piece(job_.rows, tile_rows, [&](Range rows) { run_tile(matrix, rows, columns); });
      });
    }
    deliver(chip_.flush());
    output_.clear_spare_nibble(output_axes_.count());
  }

 private:
  void run_tile(int64_t matrix, Range rows, Range columns) {
    const bool is_dot = job_.setup.operation == Operation::dot;
    const Range a_lines{matrix * job_.rows + rows.first, rows.count};
    const Range b_lines =
        is_dot ? Range{matrix * job_.columns + columns.first, columns.count} : rows;
    const bool still_holds_b = is_dot && rows.first > 0 && line_words_ <= capacity_;
    announce(a_lines, columns);
    for_each_piece(line_words_, capacity_, [&](Range words) {
      load(Bank::a, job_.a, places_.inputs[0], a_lines, words);
      if (job_.b && !still_holds_b) load(Bank::b, *job_.b, places_.inputs[1], b_lines, words);
      deliver(chip_.run({.rows = rows.count,
                         .columns = columns.count,
                         .words = words.count,
                         .begins = words.first == 0,
                         .ends = words.first + words.count == line_words_}));
    });
  }

  // Notes where a tile's outputs go, and loads their biases.
  void announce(Range rows, Range columns) {
    const auto output_index = [&](int64_t at) {
      return (rows.first + at / columns.count) * job_.columns + columns.first + at % columns.count;
    };
    const int64_t count = rows.count * columns.count;
    for (int64_t at = 0; at < count; ++at)
      targets_.push_back(output_axes_.offset(output_index(at)));
    if (job_.setup.bias_type == ISOBIT_NO_DTYPE) return;
    const Elements bias(places_.inputs[2], job_.setup.bias_type);
    const Axes bias_axes(job_.inputs[2]);
    for (int64_t at = 0; at < count; ++at) {
      Word word{};
      bias.load(bias_axes.offset(output_index(at)), word.data());
      chip_.write(Bank::bias, at, word);
    }
  }

  // Zeros fill what is left of a word.
  void load(Bank bank, const Lines& lines, isobit_binding place, Range which, Range words) {
    const Elements elements(place, job_.setup.operand_type);
    for (int64_t line = 0; line < which.count; ++line) {
      const int64_t start = lines.starts.offset(which.first + line);
      for (int64_t at = 0; at < words.count; ++at) {
        const int64_t first = (words.first + at) * terms_per_word_;
        const int64_t count = std::min(terms_per_word_, lines.terms.count() - first);
        Word word{};
        for (int64_t lane = 0; lane < count; ++lane) {
          elements.load(start + lines.terms.offset(first + lane), &word[lane * term_bytes_]);
        }
        chip_.write(bank, line * words.count + at, word);
      }
    }
  }

  void deliver(std::span<const uint64_t> results) {
    for (size_t at = 0; at < results.size(); ++at) output_.store(targets_.at(at), &results[at]);
    targets_.erase(targets_.begin(), targets_.begin() + std::ssize(results));
  }

  Chip& chip_;
  std::vector<int64_t>& targets_;
  const Job& job_;
  const Places& places_;
  Elements output_;
  Axes output_axes_;
  int64_t capacity_;
  int64_t term_bytes_;
  int64_t terms_per_word_;
  int64_t line_words_;
};

Tiler::Tiler(const Options& options) : options_(options), chip_(options) {
  targets_.reserve(memory_words + pipeline_stages);
}

void Tiler::run(const Job& job, const Places& places) {
  const std::lock_guard lock(mutex_);
  Pass(*this, job, places).run();
  cycles_ = chip_.cycles();
  chip_.save_waveform();
}

}  // namespace rtl
