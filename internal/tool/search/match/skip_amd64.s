#include "textflag.h"

// FIT sets out to the buckets that allow, at one position of their window, each
// of the 32 bytes that lie that far beyond SI+AX.
#define FIT(position, low, high, out) \
	VMOVDQU position(SI)(AX*1), out \
	VPSRLW  $4, out, Y11            \
	VPAND   Y8, out, out            \
	VPAND   Y8, Y11, Y11            \
	VPSHUFB out, low, out           \
	VPSHUFB Y11, high, Y11          \
	VPAND   Y11, out, out

// func skipAVX2(f *fingerprint, text []byte) (offset int, found bool)
TEXT ·skipAVX2(SB), NOSPLIT, $0-41
	MOVQ f+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), CX
	SUBQ $35, CX             // the last offset at which a round stays inside text
	XORQ AX, AX
	MOVB $0, found+40(FP)

	VBROADCASTI128 0(DI), Y0
	VBROADCASTI128 16(DI), Y1
	VBROADCASTI128 32(DI), Y2
	VBROADCASTI128 48(DI), Y3
	VBROADCASTI128 64(DI), Y4
	VBROADCASTI128 80(DI), Y5
	VBROADCASTI128 96(DI), Y6
	VBROADCASTI128 112(DI), Y7
	MOVL           $0x0F, DX
	VMOVD          DX, X8
	VPBROADCASTB   X8, Y8
	VPXOR          Y12, Y12, Y12

round:
	CMPQ AX, CX
	JGT  done
	FIT(0, Y0, Y1, Y9)
	FIT(1, Y2, Y3, Y10)
	VPAND Y10, Y9, Y9
	FIT(2, Y4, Y5, Y10)
	VPAND Y10, Y9, Y9
	FIT(3, Y6, Y7, Y10)
	VPAND Y10, Y9, Y9

	VPCMPEQB  Y12, Y9, Y9
	VPMOVMSKB Y9, DX
	XORL      $-1, DX     // a bit for each offset at which some bucket fits
	JNZ       fits
	ADDQ      $32, AX
	JMP       round

fits:
	BSFL DX, DX
	ADDQ DX, AX
	MOVB $1, found+40(FP)

done:
	VZEROUPPER
	MOVQ AX, offset+32(FP)
	RET
