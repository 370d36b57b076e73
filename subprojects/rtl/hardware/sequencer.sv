// Walks one tile, a word each cycle: each row of memory A against each column of memory B. Rows and
// columns lie one after another, with the same number of words.
module sequencer (
    input logic clock,
    input logic reset,

    // These are read when `start` is high.
    input logic                          start,
    input logic [types::AddressBits-1:0] last_row,
    input logic [types::AddressBits-1:0] last_column,
    input logic [types::AddressBits-1:0] last_word,
    input logic                          pairs,   // Each row has columns of its own.
    input logic                          begins,  // Otherwise the last tile began this sum,
    input logic                          ends,    // and the next will end it.

    output logic                          issuing,
    output logic [types::AddressBits-1:0] a_address,
    output logic [types::AddressBits-1:0] b_address,
    output logic [types::AddressBits-1:0] bias_address,
    output logic                          first,  // Of an output's words.
    output logic                          last
);
  logic [types::AddressBits-1:0] rows_left, column, word, row_address;
  logic [types::AddressBits-1:0] tile_last_column, tile_last_word;
  logic tile_pairs, tile_begins, tile_ends;

  assign a_address = row_address + word;
  assign first = tile_begins && word == 0;
  assign last = tile_ends && word == tile_last_word;

  always_ff @(posedge clock) begin
    if (reset) begin
      issuing <= 0;
    end else if (start) begin
      issuing <= 1;
      rows_left <= last_row;
      tile_last_column <= last_column;
      tile_last_word <= last_word;
      tile_pairs <= pairs;
      tile_begins <= begins;
      tile_ends <= ends;
      column <= 0;
      word <= 0;
      row_address <= 0;
      b_address <= 0;
      bias_address <= 0;
    end else if (issuing) begin
      word <= word + 1;
      b_address <= b_address + 1;
      if (word == tile_last_word) begin
        word <= 0;
        column <= column + 1;
        bias_address <= bias_address + 1;
        if (column == tile_last_column) begin
          column <= 0;
          row_address <= a_address + 1;
          if (!tile_pairs) b_address <= 0;
          rows_left <= rows_left - 1;
          issuing <= rows_left != 0;
        end
      end
    end
  end
endmodule
