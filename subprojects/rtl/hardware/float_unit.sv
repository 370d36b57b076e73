// Exact sums of f32 products in one long fixed-point accumulator, rounded once. Sum is a Dot with
// ones; Add is a * 1 with b as the bias; Multiply is a Dot of one term.
//
// Each product is a multiple of 2^-298 below 2^256, and there are at most 2^44 of them, so their
// sum S is a multiple of 2^-298 below 2^300. The accumulator spans 2^-354 to 2^381, which also
// holds every bias but some in f64. The result is then in f64 too, and:
// - A bias of 2^355 or more is the result, since its neighbours are at least 2^302 away.
// - A bias with bits below 2^-354 is under 2^-302, and is rounded to odd there. If S is not 0, the
//   total is over 2^-299, its last place is at least 2^-351, and that rounding changes nothing. If
//   S is 0, the total is under 2^-299, and the bias is the result.
module float_unit (
    input logic clock,

    input logic [2:0] operation,
    input logic [4:0] multipliers,  // Those from this number on are off.
    input logic [3:0] bias_type,
    input logic [3:0] result_type,
    input logic       relu,

    input logic                       multiply,
    input logic                       multiply_first,
    input logic [types::WordBits-1:0] a,
    input logic [types::WordBits-1:0] b,
    input logic [               63:0] bias,

    input logic accumulate,
    input logic first,

    input  logic        finish,
    output logic [63:0] result
);
  localparam int Lanes = types::FloatLanes;
  localparam logic [31:0] One = 32'h3f80_0000;

  logic is_add, uses_b;
  assign is_add = operation == types::Add;
  assign uses_b = !is_add && operation != types::Sum;

  // Multiplying.
  logic [64*Lanes-1:0] terms;
  logic [Lanes-1:0] lanes_negative_infinity, lanes_positive_infinity;
  for (genvar lane = 0; lane < Lanes; lane++) begin : lanes
    float_multiplier multiplier (
        .clock,
        .multiply,
        .is_on(lane < multipliers),
        .a(a[32*lane+:32]),
        .b(uses_b ? b[32*lane+:32] : One),
        .term(terms[64*lane+:64]),
        .infinities({lanes_negative_infinity[lane], lanes_positive_infinity[lane]})
    );
  end

  logic [1:0] bias_infinities;
  logic [63:0] bias_term, bias_bits;
  logic bias_is_huge, bias_is_tiny, negative_zero;
  float_bias decoder (
      .clock,
      .decode(multiply && multiply_first),
      .dtype(bias_type),
      .bits(is_add ? b[63:0] : bias),
      .term(bias_term),
      .infinities(bias_infinities),
      .is_huge(bias_is_huge),
      .is_tiny(bias_is_tiny)
  );

  always_ff @(posedge clock) begin
    if (multiply && multiply_first) begin
      bias_bits <= bias;
      negative_zero <= is_add ? a[31] && b[31] : operation == types::Multiply && a[31] != b[31];
    end
  end

  // Accumulating.
  logic [types::SumBits-1:0] sum;
  logic [1:0] infinities;
  logic [63:0] held_bias;
  logic held_is_huge, held_is_tiny, held_negative_zero;

  long_accumulator accumulator (
      .clock,
      .accumulate,
      .terms,
      .first,
      .first_term(bias_term),
      .finish,
      .sum
  );

  always_ff @(posedge clock) begin
    if (accumulate) begin
      infinities <= (first ? bias_infinities : infinities) |
          {|lanes_negative_infinity, |lanes_positive_infinity};
      if (first) begin
        held_bias <= bias_bits;
        held_is_huge <= bias_is_huge;
        held_is_tiny <= bias_is_tiny;
        held_negative_zero <= negative_zero;
      end
    end
  end

  float_rounder rounder (
      .finish,
      .dtype(result_type),
      .relu,
      .sum,
      .infinities,
      .negative_zero(held_negative_zero),
      .bias(held_bias),
      .bias_is_huge(held_is_huge),
      .bias_is_tiny(held_is_tiny),
      .result
  );
endmodule
