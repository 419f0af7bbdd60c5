package sandbox

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/proc"
	"loopproof/internal/testkit/testenv"
)

func newBox(t *testing.T) Box {
	testenv.Need(t, "bwrap")
	return Box{Policy: &proof.Sandbox{}, State: t.TempDir(), Project: t.TempDir()}
}

func succeeds(t *testing.T, b Box, argv ...string) bool {
	t.Helper()
	ended, err := b.Run(t.Context(), proc.Spec{Argv: argv, Dir: b.Project, Env: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(ended.Tail)
	return ended.OK()
}

func listen(t *testing.T, network, address string) net.Listener {
	l, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func TestOnlyTheGrantedReachTheMachinesLoopback(t *testing.T) {
	testenv.Need(t, "bash")
	b := newBox(t)
	port := listen(t, "tcp", "127.0.0.1:0").Addr().(*net.TCPAddr).Port
	for _, c := range []struct{ online, network bool }{{false, false}, {true, false}, {false, true}} {
		b.Online, b.Policy.Network = c.online, c.network
		if got := succeeds(t, b, "bash", "-c", ": >/dev/tcp/127.0.0.1/"+strconv.Itoa(port)); got != (c.online || c.network) {
			t.Errorf("%+v: connected is %t", c, got)
		}
	}
}

func TestSocketsAreOutOfReach(t *testing.T) {
	b := newBox(t)
	b.Online = true
	for _, dir := range []string{t.TempDir(), b.Project} {
		path := filepath.Join(dir, "s")
		listen(t, "unix", path)
		if succeeds(t, b, "test", "-S", path) {
			t.Errorf("the socket %s is there", path)
		}
	}
}

func TestALentFileIsTheUsersOwn(t *testing.T) {
	b := newBox(t)
	stage, login := t.TempDir(), filepath.Join(t.TempDir(), "login")
	if err := os.WriteFile(login, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Write, b.Lent = []string{stage}, map[string]string{filepath.Join(stage, "login"): login}
	succeeds(t, b, "sh", "-c", `printf new >"$0/login"`, stage)
	if got, _ := os.ReadFile(login); string(got) != "new" {
		t.Errorf("the file holds %q", got)
	}
}

func TestNamingASecretDoesNotRevealIt(t *testing.T) {
	b := newBox(t)
	key, link := filepath.Join(b.State, "key"), filepath.Join(t.TempDir(), "link")
	if err := os.WriteFile(key, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(key, link); err != nil {
		t.Fatal(err)
	}
	b.Read, b.Policy.Read = []string{link}, []string{key, link, filepath.Dir(b.State)}
	if succeeds(t, b, "cat", key) || succeeds(t, b, "cat", link) {
		t.Error("the key was read")
	}
}

func FuzzScripts(f *testing.F) {
	f.Add(`sh '/bin/sh' "/etc/no such" /etc/passwd;$HOME/x`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, path := range new(view).scripts(proc.Spec{Argv: []string{"", line}}) {
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				t.Errorf("%q is no file", path)
			}
		}
	})
}
