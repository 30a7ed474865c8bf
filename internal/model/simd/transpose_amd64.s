#include "textflag.h"

// The square is done in strips of eight rows by four columns. SI points to the
// strip in x, and DI to its place in the panel. AX is the stride of x in bytes.

// LOAD reads four values of a row, and of the fourth row below it.
#define LOAD(row, half, whole) \
	VMOVUPS     (row), half; \
	VINSERTF128 $1, (row)(AX*4), whole, whole; \
	VMULPS      Y8, whole, whole

#define STRIP(from, to) \
	LEAQ      from(SI), BX; \
	LOAD(BX, X0, Y0); \
	ADDQ      AX, BX; \
	LOAD(BX, X1, Y1); \
	ADDQ      AX, BX; \
	LOAD(BX, X2, Y2); \
	ADDQ      AX, BX; \
	LOAD(BX, X3, Y3); \
	VUNPCKLPS Y1, Y0, Y4; \
	VUNPCKHPS Y1, Y0, Y5; \
	VUNPCKLPS Y3, Y2, Y6; \
	VUNPCKHPS Y3, Y2, Y7; \
	VUNPCKLPD Y6, Y4, Y0; \
	VUNPCKHPD Y6, Y4, Y1; \
	VUNPCKLPD Y7, Y5, Y2; \
	VUNPCKHPD Y7, Y5, Y3; \
	VMOVUPS   Y0, to(DI); \
	VMOVUPS   Y1, (to+64)(DI); \
	VMOVUPS   Y2, (to+128)(DI); \
	VMOVUPS   Y3, (to+192)(DI)

#define EIGHT_ROWS \
	STRIP(0, 0); \
	STRIP(16, 256); \
	STRIP(32, 512); \
	STRIP(48, 768)

// func transpose(panel, x *float32, xStride int, scale float32)
TEXT ·transpose(SB), NOSPLIT, $0-28
	MOVQ         panel+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         xStride+16(FP), AX
	VBROADCASTSS scale+24(FP), Y8
	SHLQ         $2, AX
	EIGHT_ROWS
	LEAQ         (SI)(AX*8), SI
	ADDQ         $32, DI
	EIGHT_ROWS
	VZEROUPPER
	RET
