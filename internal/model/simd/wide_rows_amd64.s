#include "go_asm.h"
#include "textflag.h"

// These are polynomials_amd64.s and rows_amd64.s for AVX-512, and give the same bits.

// LOAD_POWER puts the coefficients from the constants at DX in Z16 to Z22.
#define LOAD_POWER \
	VBROADCASTSS (constants_power+32*0)(DX), Z16; \
	VBROADCASTSS (constants_power+32*1)(DX), Z17; \
	VBROADCASTSS (constants_power+32*2)(DX), Z18; \
	VBROADCASTSS (constants_power+32*3)(DX), Z19; \
	VBROADCASTSS (constants_power+32*4)(DX), Z20; \
	VBROADCASTSS (constants_power+32*5)(DX), Z21; \
	VBROADCASTSS (constants_power+32*6)(DX), Z22

// EXP2 sets p to 2^y, and overwrites y and whole.
#define EXP2(y, whole, p) \
	VRNDSCALEPS $0, y, whole; \
	VSUBPS      whole, y, y; \
	VMOVAPS     Z22, p; \
	VFMADD213PS Z21, y, p; \
	VFMADD213PS Z20, y, p; \
	VFMADD213PS Z19, y, p; \
	VFMADD213PS Z18, y, p; \
	VFMADD213PS Z17, y, p; \
	VFMADD213PS Z16, y, p; \
	VSCALEFPS   whole, p, p

// TAIL_TERM takes one step of the polynomial for both halves of a block.
#define TAIL_TERM(coefficient) \
	VFMADD213PS coefficient, Z2, Z4; \
	VFMADD213PS coefficient, Z3, Z5

// func wideGELU(x []float32, c *constants)
TEXT ·wideGELU(SB), NOSPLIT, $0-32
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	MOVQ         c+24(FP), DX
	VPXORD       Z12, Z12, Z12
	VBROADCASTSS constants_signless(DX), Z13
	VBROADCASTSS constants_limit(DX), Z14
	LOAD_POWER
	VBROADCASTSS (constants_tail+32*0)(DX), Z23
	VBROADCASTSS (constants_tail+32*1)(DX), Z24
	VBROADCASTSS (constants_tail+32*2)(DX), Z25
	VBROADCASTSS (constants_tail+32*3)(DX), Z26
	VBROADCASTSS (constants_tail+32*4)(DX), Z27
	VBROADCASTSS (constants_tail+32*5)(DX), Z28
	VBROADCASTSS (constants_tail+32*6)(DX), Z29
	VBROADCASTSS (constants_tail+32*7)(DX), Z30
	VBROADCASTSS (constants_tail+32*8)(DX), Z31

loop:
	VPANDD       (SI), Z13, Z2
	VPANDD       64(SI), Z13, Z3
	VMINPS       Z14, Z2, Z2
	VMINPS       Z14, Z3, Z3
	VMOVAPS      Z31, Z4
	VMOVAPS      Z31, Z5
	TAIL_TERM(Z30)
	TAIL_TERM(Z29)
	TAIL_TERM(Z28)
	TAIL_TERM(Z27)
	TAIL_TERM(Z26)
	TAIL_TERM(Z25)
	TAIL_TERM(Z24)
	TAIL_TERM(Z23)
	EXP2(Z4, Z6, Z8)
	EXP2(Z5, Z7, Z9)
	VMAXPS       (SI), Z12, Z0
	VMAXPS       64(SI), Z12, Z1
	VFNMADD231PS Z2, Z8, Z0
	VFNMADD231PS Z3, Z9, Z1
	VMOVUPS      Z0, (SI)
	VMOVUPS      Z1, 64(SI)
	ADDQ         $128, SI
	SUBQ         $32, CX
	JGT          loop
	VZEROUPPER
	RET

// REDUCE folds Z0 into the first lane of X0.
#define REDUCE(OP) \
	VEXTRACTF64X4 $1, Z0, Y1; \
	OP            Y1, Y0, Y0; \
	VEXTRACTF128  $1, Y0, X1; \
	OP            X1, X0, X0; \
	VMOVSHDUP     X0, X1; \
	OP            X1, X0, X0; \
	VMOVHLPS      X0, X0, X1; \
	OP            X1, X0, X0

// SI points to a row of BX bytes, and AX is the offset within it. DI is the end of x.
#define ALONG_ROW(label) \
	ADDQ $64, AX; \
	CMPQ AX, BX; \
	JNE  label

#define NEXT_ROW(label) \
	ADDQ BX, SI; \
	CMPQ SI, DI; \
	JNE  label; \
	MOVQ R8, SI

// Each stage goes through all rows, so that one row's work hides the next one's latency.
//
// func wideSoftmax2(x []float32, width int, c *constants)
TEXT ·wideSoftmax2(SB), NOSPLIT, $0-40
	MOVQ         x_base+0(FP), R8
	MOVQ         x_len+8(FP), DI
	MOVQ         width+24(FP), BX
	MOVQ         c+32(FP), DX
	LEAQ         (R8)(DI*4), DI
	SHLQ         $2, BX
	MOVQ         R8, SI
	LOAD_POWER
	VBROADCASTSS constants_floor(DX), Z12
	VMOVSS       constants_power(DX), X13 // 1

shiftRow:
	VMOVUPS (SI), Z0
	XORL    AX, AX

largest:
	VMAXPS       (SI)(AX*1), Z0, Z0
	ALONG_ROW(largest)
	REDUCE(VMAXPS)
	VBROADCASTSS X0, Z0
	XORL         AX, AX

shift:
	VMOVUPS (SI)(AX*1), Z1
	VSUBPS  Z0, Z1, Z1
	VMOVUPS Z1, (SI)(AX*1)
	ALONG_ROW(shift)
	NEXT_ROW(shiftRow)

power:
	VMAXPS  (SI), Z12, Z0
	EXP2(Z0, Z1, Z2)
	VMOVUPS Z2, (SI)
	ADDQ    $64, SI
	CMPQ    SI, DI
	JNE     power
	MOVQ    R8, SI

divideRow:
	VPXORD Z0, Z0, Z0
	XORL   AX, AX

sum:
	VADDPS       (SI)(AX*1), Z0, Z0
	ALONG_ROW(sum)
	REDUCE(VADDPS)
	VDIVSS       X0, X13, X0
	VBROADCASTSS X0, Z0
	XORL         AX, AX

divide:
	VMULPS  (SI)(AX*1), Z0, Z1
	VMOVUPS Z1, (SI)(AX*1)
	ALONG_ROW(divide)
	NEXT_ROW(divideRow)
	VZEROUPPER
	RET
