package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	jt "loopproof/internal/testkit/journaltest"
)

// BenchmarkDisk measures the state folder from inside the last check of a run, when all
// its copies exist, and again once the run is promoted.
func BenchmarkDisk(b *testing.B) {
	p := newProject(b)
	for i := range 10_000 {
		p.write(fmt.Sprintf("node_modules/package%d/file%d.js", i/20, i), strings.Repeat(fmt.Sprintf("// of %08d\n", i), 1900))
	}
	p.write(".gitignore", "node_modules\n")
	p.write("answer", "wrong\n")
	p.write("loopproof.json", `{"proof": {"test": "du -sk \"$HOME/state\" >>\"$HOME/sizes\"; grep -q right answer"}}`)
	p.commit()
	// largest gives the most that du has reported since it was last called, in bytes.
	largest := func() (most float64) {
		sizes := filepath.Join(filepath.Dir(p.dir), "sizes")
		for line := range strings.Lines(string(jt.Must(os.ReadFile(sizes))(b))) {
			most = max(most, 1024*jt.Must(strconv.ParseFloat(strings.Fields(line)[0], 64))(b))
		}
		jt.Check(b, os.Remove(sizes))
		return most
	}
	var dependencies, running, promoted float64
	for b.Loop() {
		p.sh(`echo wrong >answer; du -sk node_modules >"$HOME/sizes"`)
		dependencies = largest()
		p.loopproof(10, "", "run", "--exec", "echo right >answer")
		running = largest()
		p.loopproof(0, "Freed", "promote", "--yes")
		p.sh(`du -sk "$HOME/state" >"$HOME/sizes"`)
		promoted = largest()
	}
	megabytes := func(bytes float64) string { return fmt.Sprintf("%.1f MB", bytes/1e6) }
	baseline := "The project's dependencies, " + megabytes(dependencies)
	record(b, row{work: "Disk that a run adds, with no clones", ours: megabytes(running), baseline: baseline, ratio: running / dependencies, target: 2})
	record(b, row{work: "The same, once promoted", ours: megabytes(promoted), baseline: baseline, ratio: promoted / dependencies, target: 0.05})
}
