#include "textflag.h"

// Z0 to Z11 hold the sums, two registers a row, and Z12 and Z13 a row of each
// panel. R8 to R13 point to the rows of x, and AX is the offset within them. SI
// points to the first panel, and DI is the distance to the second.

// NEXT_ROW points to row i of x. Past the last row it repeats the one before.
#define NEXT_ROW(i, before, row) \
	LEAQ    (before)(AX*4), row; \
	CMPQ    BX, $i; \
	CMOVQLE before, row

#define ROW(step, row, left, right) \
	VBROADCASTSS (4*step)(row)(AX*1), Z14; \
	VFMADD231PS  Z12, Z14, left; \
	VFMADD231PS  Z13, Z14, right

#define STEP(step) \
	VMOVUPS (64*step)(SI), Z12; \
	VMOVUPS (64*step)(SI)(DI*1), Z13; \
	ROW(step, R8, Z0, Z1); \
	ROW(step, R9, Z2, Z3); \
	ROW(step, R10, Z4, Z5); \
	ROW(step, R11, Z6, Z7); \
	ROW(step, R12, Z8, Z9); \
	ROW(step, R13, Z10, Z11)

#define EACH_ROW(OP) \
	OP(Z0, Z1); \
	OP(Z2, Z3); \
	OP(Z4, Z5); \
	OP(Z6, Z7); \
	OP(Z8, Z9); \
	OP(Z10, Z11)

#define CLEAR(left, right) \
	VPXORD left, left, left; \
	VPXORD right, right, right

#define LOAD_BIAS(left, right) \
	VMOVUPS (DX), left; \
	VMOVUPS 64(DX), right

#define STORE(left, right) \
	VMOVUPS left, (DI); \
	VMOVUPS right, 64(DI); \
	LEAQ    (DI)(AX*4), DI; \
	DECQ    BX; \
	JZ      done

#define ADD_AND_STORE(left, right) \
	VADDPS (DI), left, left; \
	VADDPS 64(DI), right, right; \
	STORE(left, right)

// func wideTile(dst *float32, dstStride int, x *float32, xStride int, panels *float32, panelStride int,
//	bias *float32, rows, depth int)
TEXT ·wideTile(SB), NOSPLIT, $0-72
	MOVQ  x+16(FP), R8
	MOVQ  xStride+24(FP), AX
	MOVQ  rows+56(FP), BX
	NEXT_ROW(1, R8, R9)
	NEXT_ROW(2, R9, R10)
	NEXT_ROW(3, R10, R11)
	NEXT_ROW(4, R11, R12)
	NEXT_ROW(5, R12, R13)
	MOVQ  bias+48(FP), DX
	TESTQ DX, DX
	JZ    fromZero
	EACH_ROW(LOAD_BIAS)
	JMP   start

fromZero:
	EACH_ROW(CLEAR)

start:
	MOVQ panels+32(FP), SI
	MOVQ panelStride+40(FP), DI
	MOVQ depth+64(FP), CX
	SHLQ $2, DI
	SHLQ $2, CX
	XORL AX, AX
	PCALIGN $32

loop:
	STEP(0)
	STEP(1)
	STEP(2)
	STEP(3)
	ADDQ $256, SI
	ADDQ $16, AX
	CMPQ AX, CX
	JNE  loop

	MOVQ  dst+0(FP), DI
	MOVQ  dstStride+8(FP), AX
	TESTQ DX, DX
	JZ    add
	EACH_ROW(STORE)

add:
	EACH_ROW(ADD_AND_STORE)

done:
	VZEROUPPER
	RET
