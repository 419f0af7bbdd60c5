#include "textflag.h"

#define SYS_clock_gettime 228

// shifted is clock_gettime, called as from C: DI is the clock, of which 0 is
// the wall clock, and SI points to the result, which starts with its seconds.
TEXT shifted<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  $SYS_clock_gettime, AX
	SYSCALL
	TESTL DI, DI
	JNE   done
	MOVQ  ·offset(SB), CX
	MOVQ  (CX), CX
	ADDQ  CX, (SI)

done:
	RET

// func divert()
TEXT ·divert(SB), NOSPLIT, $0-0
	LEAQ shifted<>(SB), AX
	MOVQ AX, runtime·vdsoClockgettimeSym(SB)
	RET
