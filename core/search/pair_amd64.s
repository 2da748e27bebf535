#include "textflag.h"

// SPREAD copies the low byte of AX into every byte of X.
#define SPREAD(X) \
	MOVD      AX, X; \
	PUNPCKLBW X, X; \
	PUNPCKLBW X, X; \
	PSHUFL    $0, X, X

// MATCHES sets a bit of R for each of the 16 places from AX+OFFSET that holds the pair.
#define MATCHES(OFFSET, R) \
	MOVOU    OFFSET(SI)(AX*1), X3; \
	MOVOU    OFFSET(DI)(AX*1), X4; \
	POR      X2, X3; \
	POR      X2, X4; \
	PCMPEQB  X0, X3; \
	PCMPEQB  X1, X4; \
	PAND     X4, X3; \
	PMOVMSKB X3, R

// func findPair(first, second []byte, a, b, fold byte) (i int, found bool)
TEXT ·findPair(SB), NOSPLIT, $0-65
	MOVQ    first_base+0(FP), SI
	MOVQ    second_base+24(FP), DI
	MOVQ    first_len+8(FP), CX
	MOVBLZX a+48(FP), AX
	SPREAD(X0)
	MOVBLZX b+49(FP), AX
	SPREAD(X1)
	MOVBLZX fold+50(FP), AX
	SPREAD(X2)
	ANDQ    $-32, CX
	XORQ    AX, AX
	JMP     next
	PCALIGN $32

loop:
	MATCHES(0, BX)
	MATCHES(16, DX)
	SHLL $16, DX
	ORL  DX, BX
	JNZ  hit
	ADDQ $32, AX

next:
	CMPQ AX, CX
	JB   loop
	MOVQ AX, i+56(FP)
	MOVB $0, found+64(FP)
	RET

hit:
	BSFL BX, BX
	ADDQ BX, AX
	MOVQ AX, i+56(FP)
	MOVB $1, found+64(FP)
	RET
