// A fixed-point sum of SumBits bits, which takes a term from each lane every cycle. It is kept in
// digits of 32 bits that hand their carries on a cycle later, so that a term touches only three.
module long_accumulator (
    input logic clock,

    // A term is a signed significand, and the position of its lowest bit.
    input logic                            accumulate,
    input logic [64*types::FloatLanes-1:0] terms,
    input logic                            first,       // Then the sum starts again,
    input logic [                    63:0] first_term,  // from this.

    input  logic                      finish,
    output logic [types::SumBits-1:0] sum
);
  localparam int Digits = types::SumBits / 32;

  // Six parts under 2^32 and a carry fit.
  (* mem2reg *) logic signed [35:0] digits[Digits];

  // The bits of a term that belong to one of its three digits. The highest has the sign.
  function automatic logic signed [35:0] part(input logic signed [53:0] significand,
                                              input logic [4:0] offset, input int which);
    logic signed [53:0] upper;
    upper = significand >>> (6'd32 - 6'(offset));
    case (which)
      0: part = {4'd0, significand[31:0] << offset};
      1: part = {4'd0, upper[31:0]};
      default: part = {{14{upper[53]}}, upper[53:32]};
    endcase
  endfunction

  function automatic logic [35:0] carry_of(input logic [3:0] excess);
    carry_of = {{32{excess[3]}}, excess};
  endfunction

  always_ff @(posedge clock) begin : adding
    (* mem2reg *) logic signed [35:0] next[Digits];
    logic [63:0] term;
    if (accumulate) begin
      if (first) begin
        for (int digit = 0; digit < Digits; digit++) next[digit] = 0;
        for (int which = 0; which < 3; which++) begin
          next[first_term[9:5]+5'(which)] = part(first_term[63:10], first_term[4:0], which);
        end
      end else begin
        next[0] = {4'd0, digits[0][31:0]};
        for (int digit = 1; digit < Digits; digit++) begin
          next[digit] = {4'd0, digits[digit][31:0]} + carry_of(digits[digit-1][35:32]);
        end
      end
      for (int lane = 0; lane < types::FloatLanes; lane++) begin
        term = terms[64*lane+:64];
        for (int which = 0; which < 3; which++) begin
          next[term[9:5]+5'(which)] += part(term[63:10], term[4:0], which);
        end
      end
      for (int digit = 0; digit < Digits; digit++) digits[digit] <= next[digit];
    end
  end

  always_comb begin : resolving
    logic [35:0] carried;
    carried = 0;
    sum = 0;
    if (finish) begin
      for (int digit = 0; digit < Digits; digit++) begin
        carried = digits[digit] + carry_of(carried[35:32]);
        sum[32*digit+:32] = carried[31:0];
      end
    end
  end
endmodule
