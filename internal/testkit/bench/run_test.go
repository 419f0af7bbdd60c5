package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

// BenchmarkAttempt times a run from one launch of its builder to the next. That
// includes the builder and the check, which do next to nothing.
func BenchmarkAttempt(b *testing.B) {
	trial{"Our own time per attempt, 10,000 files", gitStatus, 5, 10_000, func(b *testing.B, n int) race {
		const attempts = 12
		p := sourceProject(b, n).commit()
		return compete(b, 3, func() time.Duration {
			marks := b.TempDir()
			builder := fmt.Sprintf(`: >'%s'/$LOOPPROOF_ITERATION; echo "// $LOOPPROOF_ITERATION" >>%s`, marks, sourceFile(0))
			p.loopproof(12, "max_iterations_reached", "run", "--exec", builder, "--check", "false", "--max-iterations", fmt.Sprint(attempts), "--no-progress-k", "0")
			launch := func(n int) time.Time { return jt.Must(os.Stat(filepath.Join(marks, fmt.Sprint(n))))(b).ModTime() }
			return launch(attempts).Sub(launch(1)) / (attempts - 1)
		}, func() time.Duration {
			return median([]time.Duration{p.gitStatus(), p.gitStatus(), p.gitStatus(), p.gitStatus(), p.gitStatus()})
		})
	}}.run(b)
}

// BenchmarkMemory adds up the peak resident sizes of a run and of its command's
// supervisor, so shared pages count twice. The builder prints, and then the check.
func BenchmarkMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		testenv.Skip(b, "it reads /proc")
	}
	const limitMB = 64
	peak := func(size int64) (mb float64) {
		p := sourceProject(b, 50)
		printer := fmt.Sprintf(`yes | head -c %d; set -- $(cat /proc/$PPID/stat); echo $(grep -h VmHWM /proc/$1/status /proc/$4/status) >>"$HOME/peaks"`, size)
		p.loopproof(12, "max_iterations_reached", "run", "--exec", printer+"; : >built", "--check", "test -e built && { "+printer+"; }; false", "--once")
		peaks := string(jt.Must(os.ReadFile(filepath.Join(p.dir, "..", "peaks")))(b))
		if strings.Count(peaks, "\n") != 2 {
			b.Fatalf("want the builder's peak and the check's, got:\n%s", peaks)
		}
		for line := range strings.Lines(peaks) {
			var supervisor, ours float64
			jt.Must(fmt.Sscanf(line, "VmHWM: %f kB VmHWM: %f kB", &supervisor, &ours))(b)
			mb = max(mb, (supervisor+ours)/1024)
		}
		return mb
	}
	var tenth, full float64
	for b.Loop() {
		tenth, full = peak(2<<30/10), peak(2<<30)
	}
	record(b, row{"Peak memory while a child prints 2 GB", fmt.Sprintf("%.0f MB", full), fmt.Sprint(limitMB, " MB"), full / limitMB, 1, full / tenth, 0})
}
