#include "go_asm.h"
#include "textflag.h"

// func round(dst *pair, x []float32, scale float32)
TEXT ·round(SB), NOSPLIT, $0-36
	MOVQ         dst+0(FP), DI
	MOVQ         x_base+8(FP), SI
	MOVQ         x_len+16(FP), CX
	VBROADCASTSS scale+32(FP), Y2

loop:
	VMULPS    (SI), Y2, Y0
	VMULPS    32(SI), Y2, Y1
	VCVTPS2DQ Y0, Y0
	VCVTPS2DQ Y1, Y1
	VPACKSSDW Y1, Y0, Y0
	VPERMQ    $0xD8, Y0, Y0 // packing interleaves the registers' halves
	VMOVDQU   Y0, (DI)
	ADDQ      $64, SI
	ADDQ      $32, DI
	SUBQ      $16, CX
	JGT       loop
	VZEROUPPER
	RET

// In the tiles, R14 points to the job, and R8 to R13 to the rows of x. AX is the
// offset within a row, and CX its length. SI points to the first panel, and DX to
// what is prefetched.
#define START \
	MOVQ tileJob_pairs(R14), CX; \
	SHLQ $2, CX; \
	MOVQ tileJob_x(R14), R8; \
	LEAQ (R8)(CX*1), R9; \
	LEAQ (R9)(CX*1), R10; \
	LEAQ (R10)(CX*1), R11; \
	LEAQ (R11)(CX*1), R12; \
	LEAQ (R12)(CX*1), R13; \
	MOVQ tileJob_panels(R14), SI; \
	MOVQ tileJob_fetch(R14), DX; \
	XORL AX, AX

#define PREFETCH \
	PREFETCHT1 (DX); \
	ADDQ       tileJob_fetchBytes(R14), DX

// SUM runs STEP for every pair.
#define SUM(STEP) \
	PCALIGN $32; \
loop: \
	STEP(0); \
	STEP(1); \
	ADDQ $128, SI; \
	ADDQ $8, AX; \
	CMPQ AX, CX; \
	JNE  loop

// While a tile stores its rows, DI points to dst, and R8 to the row's unit. SI
// points to the columns' units, and DX to their bias. BX counts the rows left.
#define START_STORING \
	MOVQ tileJob_dst(R14), DI; \
	MOVQ tileJob_dstStride(R14), AX; \
	MOVQ tileJob_rows(R14), BX; \
	MOVQ tileJob_rowUnits(R14), R8; \
	MOVQ tileJob_columnUnits(R14), SI; \
	MOVQ tileJob_bias(R14), DX

#define STORE(at, sum, rowUnit) \
	VCVTDQ2PS   sum, sum; \
	VMULPS      at(SI), sum, sum; \
	VFMADD213PS at(DX), rowUnit, sum; \
	VMOVUPS     sum, at(DI)

#define NEXT_ROW \
	LEAQ (DI)(AX*4), DI; \
	ADDQ $4, R8; \
	DECQ BX; \
	JZ   done

// With AVX2, Y0 to Y11 hold the sums, two registers a row, and Y12 and Y13 a row of the panel.
#define EACH_ROW(OP, arg) \
	OP(arg, R8, Y0, Y1); \
	OP(arg, R9, Y2, Y3); \
	OP(arg, R10, Y4, Y5); \
	OP(arg, R11, Y6, Y7); \
	OP(arg, R12, Y8, Y9); \
	OP(arg, R13, Y10, Y11)

#define CLEAR(unused, row, a, b) \
	VPXOR a, a, a; \
	VPXOR b, b, b

#define ROW(step, row, a, b) \
	VPBROADCASTD (4*step)(row)(AX*1), Y14; \
	VPMADDWD     Y12, Y14, Y15; \
	VPADDD       Y15, a, a; \
	VPMADDWD     Y13, Y14, Y15; \
	VPADDD       Y15, b, b

#define NARROW_STEP(step) \
	PREFETCH; \
	VMOVDQU (64*step)(SI), Y12; \
	VMOVDQU (64*step+32)(SI), Y13; \
	EACH_ROW(ROW, step)

#define STORE_ROW(unused, row, a, b) \
	VBROADCASTSS (R8), Y12; \
	STORE(0, a, Y12); \
	STORE(32, b, Y12); \
	NEXT_ROW

// func quantizedTile(job *tileJob)
TEXT ·quantizedTile(SB), NOSPLIT, $0-8
	MOVQ job+0(FP), R14
	START
	EACH_ROW(CLEAR, 0)
	SUM(NARROW_STEP)
	START_STORING
	EACH_ROW(STORE_ROW, 0)

done:
	VZEROUPPER
	RET

// With AVX-512, Z0 to Z23 hold the sums, four registers a row, and Z24 to Z27 a
// row of each panel. The later panels lie DI, 2·DI and BX bytes past the first.
#define EACH_WIDE_ROW(OP, arg) \
	OP(arg, R8, Z0, Z1, Z2, Z3); \
	OP(arg, R9, Z4, Z5, Z6, Z7); \
	OP(arg, R10, Z8, Z9, Z10, Z11); \
	OP(arg, R11, Z12, Z13, Z14, Z15); \
	OP(arg, R12, Z16, Z17, Z18, Z19); \
	OP(arg, R13, Z20, Z21, Z22, Z23)

#define CLEAR_WIDE(unused, row, a, b, c, d) \
	VPXORD a, a, a; \
	VPXORD b, b, b; \
	VPXORD c, c, c; \
	VPXORD d, d, d

#define WIDE_ROW(step, row, a, b, c, d) \
	VPBROADCASTD (4*step)(row)(AX*1), Z28; \
	MULTIPLY_ADD(Z24, a); \
	MULTIPLY_ADD(Z25, b); \
	MULTIPLY_ADD(Z26, c); \
	MULTIPLY_ADD(Z27, d)

#define WIDE_STEP(step) \
	PREFETCH; \
	VMOVDQU32 (64*step)(SI), Z24; \
	VMOVDQU32 (64*step)(SI)(DI*1), Z25; \
	VMOVDQU32 (64*step)(SI)(DI*2), Z26; \
	VMOVDQU32 (64*step)(SI)(BX*1), Z27; \
	EACH_WIDE_ROW(WIDE_ROW, step)

#define STORE_WIDE_ROW(unused, row, a, b, c, d) \
	VBROADCASTSS (R8), Z24; \
	STORE(0, a, Z24); \
	STORE(64, b, Z24); \
	STORE(128, c, Z24); \
	STORE(192, d, Z24); \
	NEXT_ROW

#define WIDE_TILE \
	START; \
	IMUL3Q $const_Lanes, CX, DI; \
	LEAQ   (DI)(DI*2), BX; \
	EACH_WIDE_ROW(CLEAR_WIDE, 0); \
	SUM(WIDE_STEP); \
	START_STORING; \
	EACH_WIDE_ROW(STORE_WIDE_ROW, 0)

#define MULTIPLY_ADD(panel, sum) \
	VPMADDWD panel, Z28, Z29; \
	VPADDD   Z29, sum, sum

// func quantizedWideTile(job *tileJob)
TEXT ·quantizedWideTile(SB), NOSPLIT, $0-8
	MOVQ job+0(FP), R14
	WIDE_TILE

done:
	VZEROUPPER
	RET

#undef MULTIPLY_ADD
#define MULTIPLY_ADD(panel, sum) VPDPWSSD panel, Z28, sum

// func quantizedVNNITile(job *tileJob)
TEXT ·quantizedVNNITile(SB), NOSPLIT, $0-8
	MOVQ job+0(FP), R14
	WIDE_TILE

done:
	VZEROUPPER
	RET
