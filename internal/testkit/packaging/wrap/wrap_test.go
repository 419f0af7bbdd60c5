package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"loopproof/internal/testkit/testenv"
)

const version = "1.2.3-rc.1"

// standIn is a target's binary. It says which it is, and exits 7, or 40 once it is told to stop.
func standIn(t target) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\ntrap 'kill $!; exit 40' TERM\n[ \"$1\" != wait ] || { sleep 60 & echo waiting; wait; }\necho %s/%s \"$@\"\nexit 7\n", t.os, t.arch)
}

// wrapped makes every target's archive, and from those the packages.
func wrapped(t *testing.T) (dir string) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the stand-ins are shell scripts")
	}
	dir = t.TempDir()
	for _, target := range targets {
		folder := fmt.Sprintf("loopproof_%s_%s_%s", version, target.os, target.arch)
		var files []file
		for name := range strings.FieldsSeq("README.md LICENSE THIRD-PARTY-LICENSES docs/a.md examples/a man/loopproof.1.gz " +
			"completions/loopproof.bash completions/loopproof.fish completions/_loopproof") {
			files = append(files, file{name: name, data: []byte(name)})
		}
		if target.os != "windows" {
			must(t, writeTarball(filepath.Join(dir, folder+".tar.gz"), folder, append(files, file{"loopproof", standIn(target), true})))
			continue
		}
		files = append(files, file{name: "loopproof.exe", data: standIn(target)})
		for i := range files {
			files[i] = files[i].in(folder)
		}
		must(t, writeZip(filepath.Join(dir, folder+".zip"), files))
	}
	must(t, wrap(release{dir: dir, version: version, url: "https://example.com/#{1}"}))
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir string, wantExit int, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		t.Fatalf("%q: %v, want exit %d\n%s", argv, cmd.ProcessState, wantExit, out)
	}
	return string(out)
}

// wantProgram wants the pattern to match one file, which is the target's binary.
func wantProgram(t *testing.T, pattern string, of target) {
	t.Helper()
	found, _ := filepath.Glob(pattern)
	if len(found) != 1 {
		t.Fatalf("%s matches %q", pattern, found)
	}
	data, _ := os.ReadFile(found[0])
	if info, err := os.Stat(found[0]); err != nil || info.Mode()&0o100 == 0 || !bytes.Equal(data, standIn(of)) {
		t.Errorf("%s is not the program for %s/%s:\n%s", found[0], of.os, of.arch, data)
	}
}

func TestUVPicksEachPlatformsWheel(t *testing.T) {
	dir := wrapped(t)
	testenv.Need(t, "uv", "/usr/bin/python3")
	for platform, i := range map[string]int{
		"x86_64-unknown-linux-gnu": 0, "x86_64-unknown-linux-musl": 0, "aarch64-unknown-linux-gnu": 1, "x86_64-apple-darwin": 2,
		"aarch64-apple-darwin": 3, "x86_64-pc-windows-msvc": 4, "aarch64-pc-windows-msvc": 5,
	} {
		run(t, dir, 0, "uv", "pip", "install", "--offline", "--no-index", "--no-config", "--cache-dir", "cache", "--find-links", ".",
			"--python", "/usr/bin/python3", "--python-platform", platform, "--target", platform, "loopproof==1.2.3rc1")
		wantProgram(t, filepath.Join(dir, platform, "bin", "*"), targets[i])
	}
}

func TestEachPlatformHasAnNPMPackage(t *testing.T) {
	dir := wrapped(t)
	testenv.Need(t, "node", "node-22", "tar")
	unpack := func(name string) {
		must(t, os.MkdirAll(filepath.Join(dir, "node_modules", name), 0o755))
		run(t, dir, 0, "tar", "-xzf", name+"-"+version+".tgz", "--strip-components=1", "-C", "node_modules/"+name)
	}
	const launcher = "node_modules/loopproof/bin/loopproof.js"
	unpack("loopproof")
	if out := run(t, dir, 30, launcher); !strings.Contains(out, "without --omit=optional") {
		t.Errorf("with no binary, it says: %s", out)
	}
	for i, platform := range []string{"linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64", "win32-arm64"} {
		unpack("loopproof-" + platform)
		system, cpu, _ := strings.Cut(platform, "-")
		manifest, _ := os.ReadFile(filepath.Join(dir, "node_modules", "loopproof-"+platform, "package.json"))
		if !strings.Contains(strings.Join(strings.Fields(string(manifest)), ""), fmt.Sprintf(`"os":[%q],"cpu":[%q]`, system, cpu)) {
			t.Errorf("%s has the manifest %s", platform, manifest)
		}
		pretend := fmt.Sprintf("Object.defineProperties(process, {platform: {value: %q}, arch: {value: %q}})", system, cpu)
		must(t, os.WriteFile(filepath.Join(dir, "pretend.js"), []byte(pretend), 0o644))
		if got, want := run(t, dir, 7, "node", "-r", "./pretend.js", launcher, "a  $b"), targets[i].os+"/"+targets[i].arch+" a  $b\n"; got != want {
			t.Errorf("on %s it printed %q, want %q", platform, got, want)
		}
	}
	// The one starts a child, and the other becomes the binary.
	for _, node := range []string{"node", "node-22"} {
		cmd := exec.Command(node, filepath.Join(dir, launcher), "wait")
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = bufio.NewReader(out).ReadString('\n')
		must(t, err)
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 40 {
			t.Errorf("under %s, the signal did not reach the binary: %v", node, err)
		}
	}
}

// The registry here is the test's own, and lists just these packages.
func TestNPMInstallsOnlyThePlatformsPackage(t *testing.T) {
	dir := wrapped(t)
	testenv.Need(t, "npm")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
			return
		}
		tarball := r.URL.Path + "-" + version + ".tgz"
		data, _ := os.ReadFile(filepath.Join(dir, tarball))
		contents, _ := readTarball(data)
		fmt.Fprintf(w, `{"name": %q, "versions": {%q: {"dist": {"tarball": %q}, %s}}`,
			r.URL.Path[1:], version, "http://"+r.Host+tarball, bytes.TrimPrefix(contents["package/package.json"], []byte("{")))
	}))
	defer registry.Close()
	run(t, dir, 0, "npm", "install", "--registry", registry.URL, "--noproxy", "127.0.0.1", "--cache", "cache", "--prefix", "user",
		"--no-audit", "--no-fund", "--no-update-notifier", "--os=darwin", "--cpu=arm64", "loopproof@"+version)
	wantProgram(t, filepath.Join(dir, "user/node_modules/loopproof-*/bin/*"), targets[3])
	if lock, _ := os.ReadFile(filepath.Join(dir, "user/package-lock.json")); bytes.Count(lock, []byte(`"optional": true`)) != len(targets) {
		t.Errorf("the lockfile would not suit every platform:\n%s", lock)
	}
}

func TestTheFormulaInstallsEachArchive(t *testing.T) {
	dir := wrapped(t)
	testenv.Need(t, "ruby", "tar")
	for i, platform := range [][2]string{{"linux", "intel"}, {"linux", "arm"}, {"macos", "intel"}, {"macos", "arm"}} {
		prefix := t.TempDir()
		url := run(t, ".", 0, "ruby", "-w", "testdata/brew.rb", filepath.Join(dir, "loopproof.rb"), dir, platform[0], platform[1], prefix)
		if want := fmt.Sprintf("https://example.com/#{1}/loopproof_%s_%s_%s.tar.gz\n", version, targets[i].os, targets[i].arch); url != want {
			t.Errorf("it printed %q, want %q", url, want)
		}
		wantProgram(t, filepath.Join(prefix, "bin", "*"), targets[i])
	}
}

func TestPythonVersions(t *testing.T) {
	for version, want := range map[string]string{
		"0.2.0": "0.2.0", "0.2.0-rc.1": "0.2.0rc1", "0.2.0-beta2": "0.2.0b2", "0.2.0-alpha.3": "0.2.0a3",
		"0.1.1-snapshot.1700000000.g0a1b2c3": "0.1.1.dev1700000000+g0a1b2c3", "0.2.0-nightly": "",
	} {
		if got, err := pythonVersion(version); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gave %q, %v; want %q", version, got, err, want)
		}
	}
}
