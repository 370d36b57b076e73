// What needs no rounding: integer Add and Multiply, which wrap, and Less and Pass of any type.
module simple_unit (
    input logic clock,

    input logic [2:0] operation,
    input logic [3:0] operand_type,

    input logic        compute,
    input logic [63:0] a,
    input logic [63:0] b,

    // It waits a stage, so that every unit has the same depth.
    input  logic        hold,
    output logic [63:0] result
);
  logic [63:0] computed;

  // A float orders as its sign and magnitude do, which makes the two zeros equal.
  function automatic logic signed [31:0] rank(input logic [31:0] value);
    rank = value[31] ? -{1'b0, value[30:0]} : value;
  endfunction

  function automatic logic is_less(input logic [63:0] x, y);
    if (operand_type == types::F32) begin
      is_less = !types::is_f32_nan(x[30:0]) && !types::is_f32_nan(y[30:0]) &&
          rank(x[31:0]) < rank(y[31:0]);
    end else if (operand_type < types::U8) begin
      is_less = $signed(types::widen(operand_type, x)) < $signed(types::widen(operand_type, y));
    end else begin
      is_less = x < y;
    end
  endfunction

  always_ff @(posedge clock) begin
    if (hold) result <= computed;
    if (compute) begin
      case (operation)
        types::Add: computed <= (a + b) & types::integer_mask(operand_type[1:0]);
        types::Multiply: computed <= (a * b) & types::integer_mask(operand_type[1:0]);
        types::Less: computed <= 64'(is_less(a, b));
        default: computed <= a;
      endcase
    end
  end
endmodule
