// Rounds the long accumulator to a float of any format: to nearest, with ties to even.
module float_rounder (
    input logic       finish,
    input logic [3:0] dtype,
    input logic       relu,

    input logic [types::SumBits-1:0] sum,
    input logic [               1:0] infinities,     // Negative and positive; both make a NaN.
    input logic                      negative_zero,  // The sign of a sum that is exactly 0.

    // An f64 bias that the accumulator cannot hold, as float_unit.sv explains.
    input logic [63:0] bias,
    input logic        bias_is_huge,
    input logic        bias_is_tiny,

    output logic [63:0] result
);
  localparam int Chunks = (types::SumBits + 63) / 64;

  // The exponent of the leading bit, and the 64 bits from there down. The last is set if any after
  // it is. They are all 0 for a magnitude of 0.
  function automatic logic [75:0] normalized(input logic [64*Chunks-1:0] magnitude);
    logic [63:0] high, low, previous;
    logic [11:0] exponent;
    logic sticky, any_before_previous;
    {high, low, previous, exponent, sticky, any_before_previous} = 0;
    for (int chunk = 0; chunk < Chunks; chunk++) begin
      if (magnitude[64*chunk+:64] != 0) begin
        high = magnitude[64*chunk+:64];
        low = previous;
        sticky = any_before_previous;
        exponent = 12'(64 * chunk + 63 - types::PointPosition);
      end
      any_before_previous = any_before_previous || previous != 0;
      previous = magnitude[64*chunk+:64];
    end
    for (int step = 32; step > 0; step = step / 2) begin
      if (high >> (64 - step) == 0) begin
        high = (high << step) | (low >> (64 - step));
        low = low << step;
        exponent = exponent - 12'(step);
      end
    end
    normalized = {exponent, high | 64'(sticky || low != 0)};
  endfunction

  // The magnitude's bits, with no upper limit. A carry out of the fraction raises the exponent.
  function automatic logic [63:0] rounded(input logic signed [11:0] exponent,
                                          input logic [63:0] leading);
    logic signed [11:0] above_least;
    logic [11:0] below_half;
    logic [63:0] with_half, kept;
    logic goes_up;
    above_least = exponent - floats::least_exponent(dtype);
    below_half = 12'd62 - 12'(floats::fraction_bits(dtype)) - (above_least[11] ? above_least : 0);
    with_half = leading >> below_half;
    kept = with_half >> 1;
    goes_up = with_half[0] && (kept[0] || with_half << below_half != leading);
    rounded = kept + 64'(goes_up);
    if (!above_least[11]) rounded = rounded + (64'(above_least) << floats::fraction_bits(dtype));
  endfunction

  function automatic logic [63:0] encoded(input logic [types::SumBits-1:0] total);
    logic [types::SumBits-1:0] absolute;
    logic [63:0] leading, magnitude, largest, sign;
    logic signed [11:0] exponent;
    logic negative;
    negative = total[types::SumBits-1];
    absolute = total;
    if (negative) absolute = -total;
    {exponent, leading} = normalized((64 * Chunks)'(absolute));
    largest = floats::largest(dtype);
    if (infinities != 0) begin
      negative  = infinities[1];
      magnitude = largest + 1;
    end else if (bias_is_huge || (bias_is_tiny && leading != 0 && exponent < -12'sd299)) begin
      negative  = bias[63];
      magnitude = {1'b0, bias[62:0]};
    end else if (leading == 0) begin
      negative  = negative_zero;
      magnitude = 0;
    end else begin
      magnitude = rounded(exponent, leading);
    end

    sign = negative ? floats::sign_bit(dtype) : 64'd0;
    if (infinities == 2'b11) encoded = floats::nan(dtype);
    else if (relu && negative) encoded = 0;
    else if (magnitude <= largest) encoded = sign | magnitude;
    else if (dtype == types::F8E4M3) encoded = floats::nan(dtype);
    else if (dtype == types::F4E2M1) encoded = sign | largest;
    else encoded = sign | (largest + 1);
  endfunction

  always_comb begin
    result = 0;
    if (finish) result = encoded(sum);
  end
endmodule
