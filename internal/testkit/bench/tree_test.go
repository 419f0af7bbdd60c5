package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	jt "loopproof/internal/testkit/journaltest"
)

const gitStatus, gitAdd = "`git status --porcelain`", "`git add -A; git write-tree`"

// BenchmarkStatus takes one project through each state in turn, since making it
// takes longer than measuring it.
func BenchmarkStatus(b *testing.B) {
	projects := map[int]*project{}
	for _, state := range []struct {
		name, work string
		target     float64
		// enter is done once, and each before every round.
		enter, each func(*project)
	}{
		{"warm", "`status`, 100,000 files, warm", 0.8, nil, nil},
		{"cold", "The same, with no cache", 5, nil, func(p *project) { jt.Check(p.b, os.RemoveAll(filepath.Join(p.state, "blobs", "cache"))) }},
		{"first", "The same, the first time, when it also stores every file", 0, nil, func(p *project) {
			jt.Check(p.b, os.RemoveAll(p.state))
			p.sh("sync")
		}},
		{"turn", "The same, warm, in a turn", 0, func(p *project) { p.prompt() }, nil},
		{"edited", "The same, after ten files were edited", 0, func(p *project) {
			for i := range 10 {
				p.write(sourceFile(i*500), "// edited\n")
			}
			p.settle()
		}, nil},
	} {
		b.Run(state.name, trial{state.work, gitStatus, state.target, 100_000, func(sub *testing.B, n int) race {
			if projects[n] == nil {
				projects[n] = sourceProject(b, n).commit()
			}
			p := projects[n]
			if p.b = sub; state.enter != nil {
				state.enter(p)
			}
			status := func() time.Duration { return p.loopproof(0, "evidence_missing", "status") }
			status()
			status()
			return compete(sub, 11, func() time.Duration {
				if state.each != nil {
					state.each(p)
				}
				return status()
			}, p.gitStatus)
		}}.run)
	}
}

func BenchmarkFirstSnapshot(b *testing.B) {
	trial{"First snapshot, 10,000 files", gitAdd, 0.25, 10_000, func(b *testing.B, n int) race {
		p := sourceProject(b, n)
		return compete(b, 3, func() time.Duration {
			jt.Check(b, os.RemoveAll(p.state))
			p.sh("sync")
			return p.prompt()
		}, func() time.Duration {
			p.sh("rm -rf .git; git init -q; sync")
			return p.sh("git add -A; git write-tree")
		})
	}}.run(b)
}

func BenchmarkLargeFiles(b *testing.B) {
	trial{"Snapshot after 10 of 200 files of 10 MB change", "The same, uncompressed", 0.5, 200, func(b *testing.B, n int) race {
		p, random, content := newProject(b), rand.NewChaCha8([32]byte{}), make([]byte, 10<<20)
		jt.Must(random.Read(content))(b)
		rewrite := func(n int) {
			for i := range n {
				jt.Must(random.Read(content[:4096]))(b)
				p.write(fmt.Sprint("asset", i), string(content))
			}
		}
		rewrite(n)
		p.sh("git init -q; git config core.compression 0; git add -A")
		p.settle()
		p.prompt()
		return compete(b, 3, func() time.Duration {
			p.sh("sync")
			return p.hook("PreToolUse", "{}", fields{"tool_name": "Bash", "tool_use_id": p.nextCall(), "tool_input": fields{"command": "make"}})
		}, func() time.Duration {
			rewrite(10)
			p.sh("sync")
			return p.sh("git add -A; git write-tree")
		})
	}}.run(b)
}
