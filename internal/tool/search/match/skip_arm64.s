#include "textflag.h"

// FIT narrows V9 to the buckets that allow, at one position of their window,
// each of the 16 bytes that lie that far beyond R1+R3.
#define FIT(position, low, high) \
	ADD   $position, R4, R5          \
	VLD1  (R5), [V10.B16]            \
	VUSHR $4, V10.B16, V11.B16       \
	VAND  V8.B16, V10.B16, V10.B16   \
	VTBL  V10.B16, [low], V10.B16    \
	VTBL  V11.B16, [high], V11.B16   \
	VAND  V11.B16, V10.B16, V10.B16  \
	VAND  V10.B16, V9.B16, V9.B16

// func skipNEON(f *fingerprint, text []byte) int
TEXT ·skipNEON(SB), NOSPLIT, $0-40
	MOVD f+0(FP), R0
	MOVD text_base+8(FP), R1
	MOVD text_len+16(FP), R2
	SUB  $19, R2             // the last offset at which a round stays inside text
	MOVD $0, R3

	VLD1.P 64(R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1   (R0), [V4.B16, V5.B16, V6.B16, V7.B16]
	VMOVI  $0x0F, V8.B16

round:
	CMP   R2, R3
	BGT   done
	ADD   R3, R1, R4
	VMOVI $0xFF, V9.B16
	FIT(0, V0.B16, V1.B16)
	FIT(1, V2.B16, V3.B16)
	FIT(2, V4.B16, V5.B16)
	FIT(3, V6.B16, V7.B16)

	VMOV V9.D[0], R5
	VMOV V9.D[1], R6
	ORR  R6, R5
	CBNZ R5, done
	ADD  $16, R3
	B    round

done:
	MOVD R3, ret+32(FP)
	RET
