package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/testenv"
)

func TestBenchmarkExample(t *testing.T) {
	testenv.Need(t, "sh", "awk")
	t.Parallel()
	r := terminal{t: t, project: t.TempDir(), env: slices.Clone(toolEnv())}
	r.env = append(r.env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "LOOPPROOF_HOME="+t.TempDir())
	if err := os.CopyFS(r.project, os.DirFS(filepath.Join("..", "..", "examples", "benchmark"))); err != nil {
		t.Fatal(err)
	}
	r.loopproof(10, "run", "make Slug allocate less", "--exec", "sh scripted-builder.sh").want("iteration", "3")
	report := r.loopproof(0, "report")
	report.want("report.numeric.reviewed", "2") // the attempt that broke a test was not scored
	report.want("report.numeric.best_accepted", "1")

	// The base's benchmark does the measuring, so emptying it gains nothing.
	hollow := `sed '/^[[:space:]]*Slug(/d' slug_test.go > edited && mv edited slug_test.go`
	r.loopproof(12, "run", "--once", "--exec", hollow).want("proof.gaps.*.code", "score_below_target")
}

func TestALedgerIsImportedWithNoNetwork(t *testing.T) {
	t.Parallel()
	if at.Isolate(t) {
		r := terminal{t: t, project: t.TempDir(), env: []string{"LOOPPROOF_HOME=" + t.TempDir()}}
		if err := os.WriteFile(filepath.Join(r.project, "calls.csv"), []byte("call_id,phase\na,builder\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		r.loopproof(0, "budget", "import", "--from", "calls.csv", "--expect-used", "1").want("budget_scope.used", "1")
	}
}
