// A float of any format, as the term that the long accumulator starts from.
module float_bias (
    input logic clock,

    input logic        decode,
    input logic [ 3:0] dtype,
    input logic [63:0] bits,

    output logic [63:0] term,
    output logic [ 1:0] infinities,  // Negative and positive; a NaN is both.
    output logic        is_huge,     // At least 2^355. Only an f64 can be this,
    output logic        is_tiny      // or have bits below the accumulator's lowest.
);
  localparam logic signed [11:0] LeastHugePosition = 12'(types::PointPosition + 355 - 52);

  function automatic logic [52:0] rounded_to_odd(input logic [52:0] whole, input logic [11:0] cut);
    rounded_to_odd = (whole >> cut) | 53'((whole >> cut) << cut != whole);
  endfunction

  always_ff @(posedge clock) begin : decoding
    logic [63:0] magnitude, largest;
    logic [52:0] hidden_bit, whole;
    logic [10:0] exponent;
    logic [5:0] fraction_bits;
    logic signed [11:0] position;
    logic negative;
    if (decode) begin
      fraction_bits = floats::fraction_bits(dtype);
      largest = floats::largest(dtype);
      magnitude = bits & ~floats::sign_bit(dtype);
      negative = magnitude != bits;
      exponent = 11'(magnitude >> fraction_bits);
      hidden_bit = 53'd1 << fraction_bits;
      whole = (53'(magnitude) & (hidden_bit - 1)) | (exponent == 0 ? 53'd0 : hidden_bit);
      position = floats::least_exponent(dtype) + 12'(exponent) - 12'(exponent != 0) -
          12'(fraction_bits) + 12'(types::PointPosition);

      is_huge <= position >= LeastHugePosition;
      is_tiny <= position[11];
      if (position[11]) whole = rounded_to_odd(whole, -position);
      if (position[11] || position >= LeastHugePosition) position = 0;
      term <= {negative ? -(54'(whole)) : 54'(whole), position[9:0]};

      if (magnitude <= largest) infinities <= 2'b00;
      else if (magnitude != largest + 1 || dtype == types::F8E4M3) infinities <= 2'b11;
      else infinities <= negative ? 2'b10 : 2'b01;
    end
  end
endmodule
