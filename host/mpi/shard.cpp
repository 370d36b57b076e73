// The sums are taken a piece at a time, so the memory needed does not grow with their number. Each
// rank owns a share of a piece: it gets all ranks' terms for that, and sends the outputs back.
#include "host/mpi/shard.hpp"

#include <isobit/accumulator.h>
#include <isobit/arithmetic/estimate.h>

#include <cstring>

namespace isobit::mpi {
namespace {

constexpr int64_t piece_sums = int64_t{1} << 18;
constexpr int64_t batch_bytes = int64_t{4} << 20;  // Of accumulators.

class Addition {
 public:
  Addition(Team& team, const Worker& worker, const Shard& shard)
      : team_(team),
        worker_(worker),
        shard_(shard),
        out_bytes_(element_bytes(shard.rounding.out_dtype)),
        words_(shard.rounding.has_f64 ? ISOBIT_ACCUMULATOR_WIDE_WORDS
                                      : ISOBIT_ACCUMULATOR_NARROW_WORDS),
        batch_(batch_bytes / (8 * words_)),
        most_(std::min(shard.sums, shard.has_estimates ? piece_sums : batch_)) {}

  Held run() {
    team_.attempt([&] { offers_.resize(team_.size()); });
    team_.agree();
    team_.gather(shard_.offer, offers_);
    team_.attempt([&] { make_room(); });
    team_.agree();
    for (int64_t first = 0; first < shard_.sums;) {
      const Range piece = piece_from(first);
      std::byte* const outputs = window_.open(piece);
      if (shard_.has_estimates) {
        add_piece(piece, outputs);
      } else {
        settle(piece, piece.count, outputs);
      }
      team_.attempt([&] { window_.close(piece); });
      first = piece.end();
    }
    return window_.tensor();
  }

 private:
  void make_room() {
    const int64_t share = most_ / team_.size() + 1;
    int64_t terms = 0;
    starts_.push_back(0);
    for (int rank = 0; rank < team_.size(); ++rank) {
      const Offer& offer = offers_[rank];
      terms += offer.terms;
      if (terms > ISOBIT_MOST_TERMS)
        throw Error(ISOBIT_UNSUPPORTED, "the ranks have more than 2^44 terms for each output");
      most_rows_ = std::max(most_rows_, offer.rows);
      // Aligned for f64.
      const int64_t bytes = (offer.rows * offer.bytes * share + 7) / 8 * 8;
      starts_.push_back(starts_.back() + (rank == team_.rank() ? 0 : bytes));
    }
    divisor_ = shard_.rounding.is_mean ? terms : 1;
    counts_.resize(team_.size());
    own_rows_ = allocate(shard_.offer.rows * shard_.offer.bytes * most_);
    received_ = allocate(starts_.back());
    undecided_ = std::make_unique_for_overwrite<int64_t[]>(most_);
    window_ = {worker_, worker_.create(carrier_of(shard_.rounding.out_dtype), {shard_.sums}),
               most_};
  }

  [[nodiscard]] Range piece_from(int64_t first) const {
    const int64_t line = shard_.line;
    const int64_t count =
        line <= most_ ? most_ / line * line : std::min(most_, line - first % line);
    return {first, std::min(count, shard_.sums - first)};
  }

  [[nodiscard]] auto shares_of(int64_t count, int64_t bytes) const {
    return [=, this](int rank) { return in_bytes(team_.share(count, rank), bytes); };
  }

  // Where a row of another rank's lies among those received.
  [[nodiscard]] Range received_row(int rank, int64_t row, Range share) const {
    const int64_t bytes = share.count * offers_[rank].bytes;
    return {starts_[rank] + row * bytes, bytes};
  }

  void add_piece(Range piece, std::byte* outputs) {
    const Offer& own = shard_.offer;
    const Range share = team_.share(piece.count, team_.rank());
    Rows rows{};
    for (int64_t row = 0; row < Offer::most_rows; ++row)
      rows.at(row) = own_rows_.get() + (row < own.rows ? row * piece.count * own.bytes : 0);
    if (own.rows > 0) team_.attempt([&] { shard_.estimate(piece, own_rows_.get(), rows); });
    for (int64_t row = 0; row < most_rows_; ++row) {
      const auto travels = [&](int from, int to) { return from != to && row < offers_[from].rows; };
      team_.exchange(
          rows.at(row),
          [&](int to) {
            return travels(team_.rank(), to) ? shares_of(piece.count, own.bytes)(to) : Range{};
          },
          received_.get(),
          [&](int from) {
            return travels(from, team_.rank()) ? received_row(from, row, share) : Range{};
          });
    }
    int64_t undecided = 0;
    team_.attempt([&] { undecided = decide_share(piece, share, rows, outputs); });
    const bool any_is_undecided = team_.agree(undecided > 0);
    team_.complete(outputs, shares_of(piece.count, out_bytes_));
    if (any_is_undecided) settle(piece, list_undecided(undecided), outputs);
  }

  int64_t decide_share(Range piece, Range share, const Rows& own_rows, std::byte* outputs) {
    int64_t undecided = 0;
    for (int64_t done = 0; done < share.count; done += PairSums::most) {
      PairSums sums(std::min(PairSums::most, share.count - done));
      for (int rank = 0; rank < team_.size(); ++rank) {
        const Offer& offer = offers_[rank];
        const auto row = [&](int64_t index) {
          return (rank == team_.rank() ? own_rows.at(index) + share.first * offer.bytes
                                       : received_.get() + received_row(rank, index, share).first) +
                 done * offer.bytes;
        };
        const auto doubles = [&](int64_t index) {
          return reinterpret_cast<const double*>(row(index));
        };
        if (offer.form == Offer::Form::pairs) {
          sums.merge(doubles(0), doubles(1), doubles(2));
        } else if (offer.form == Offer::Form::rounded) {
          sums.add_rounded(doubles(0), shard_.rounding.has_f64);
        } else {
          for (int64_t index = 0; index < offer.rows; ++index)
            sums.add(shard_.rounding.dtype, row(index));
        }
      }
      const int64_t at = share.first + done;
      undecided += sums.decide(shard_.rounding, divisor_, outputs + at * out_bytes_,
                               piece.first + at, undecided_.get() + undecided);
    }
    return undecided;
  }

  // Joins the ranks' lists, and returns the length.
  int64_t list_undecided(int64_t own_count) {
    team_.gather(own_count, counts_);
    int64_t total = 0;
    for (int rank = 0; rank < team_.size(); ++rank) {
      if (rank == team_.rank())
        std::memmove(undecided_.get() + total, undecided_.get(), 8 * own_count);
      total += counts_[rank];
    }
    team_.complete(undecided_.get(), [&, end = int64_t{0}](int rank) mutable {
      end += counts_[rank];
      return in_bytes({end - counts_[rank], counts_[rank]}, 8);
    });
    return total;
  }

  // By accumulators: for those listed as undecided, or without estimates for the whole piece.
  void settle(Range piece, int64_t count, std::byte* outputs) {
    for (int64_t done = 0; done < count; done += batch_) {
      const int64_t batch = std::min(batch_, count - done);
      if (!shard_.has_estimates) {
        round_batch(batch, outputs, [&] { return shard_.accumulate(piece); });
        continue;
      }
      const std::span<const int64_t> indices(undecided_.get() + done, batch);
      Bytes rounded;
      team_.attempt([&] { rounded = allocate(batch * out_bytes_); });
      round_batch(batch, rounded.get(), [&] { return shard_.accumulate(indices); });
      for (int64_t at = 0; at < batch; ++at) {
        std::memcpy(outputs + (indices[at] - piece.first) * out_bytes_,
                    rounded.get() + at * out_bytes_, out_bytes_);
      }
    }
  }

  template <class Accumulate>
  void round_batch(int64_t count, std::byte* rounded, Accumulate accumulate) {
    const Range share = team_.share(count, team_.rank());
    const int64_t share_bytes = share.count * words_ * 8;
    Bytes own;
    Bytes all;
    team_.attempt([&] {
      own = allocate(count * words_ * 8);
      all = allocate(team_.size() * share_bytes);
      read(accumulate(), {0, count * words_}, own.get());
    });
    team_.agree();
    team_.exchange(own.get(), shares_of(count, words_ * 8), all.get(), [&](int from) {
      return Range{from * share_bytes, share_bytes};
    });
    team_.attempt([&] {
      const Rounding& rounding = shard_.rounding;
      const Held parts = worker_.create(ISOBIT_U64, {team_.size(), share.count, words_}, all.get());
      const Held values =
          worker_.run("round_partials", {worker_.run("merge_partials", {parts}, {{"axis", 0}})},
                      {{"mean", rounding.is_mean}, {"relu", rounding.relu}}, rounding.out_dtype);
      read(worker_.cast(values, carrier_of(values.dtype())), {0, share.count},
           rounded + share.first * out_bytes_);
    });
    team_.complete(rounded, shares_of(count, out_bytes_));
  }

  Team& team_;
  const Worker& worker_;
  const Shard& shard_;
  int64_t out_bytes_;
  int64_t words_;
  int64_t batch_;
  int64_t most_;  // Of the sums in a piece.
  int64_t most_rows_ = 0;
  uint64_t divisor_ = 1;
  std::vector<Offer> offers_;
  std::vector<int64_t> starts_;  // Of each rank's rows in `received_`.
  std::vector<int64_t> counts_;
  Bytes own_rows_;
  Bytes received_;
  std::unique_ptr<int64_t[]> undecided_;
  Window window_;
};

}  // namespace

Held add_shards(Team& team, const Worker& worker, const Shard& shard) {
  return Addition(team, worker, shard).run();
}

void add_integers(Team& team, const Held& own) {
  const int64_t count = element_count(own.raw.layout);
  const int64_t bytes = element_bytes(own.dtype());
  Bytes sums;
  team.attempt([&] { sums = allocate(std::min(count, piece_sums) * bytes); });
  team.agree();
  for (int64_t first = 0; first < count; first += piece_sums) {
    const Range piece{first, std::min(piece_sums, count - first)};
    team.attempt([&] { read(own, piece, sums.get()); });
    team.add_up(sums.get(), piece.count, bytes);
    team.attempt([&] { write(own, piece, sums.get()); });
  }
}

}  // namespace isobit::mpi
