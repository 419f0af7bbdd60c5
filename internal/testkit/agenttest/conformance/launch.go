package conformance

import (
	"image"
	"image/png"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
)

// LauncherSamples show how an agent bills, what it prints, and what is
// particular about its real CLI.
type LauncherSamples struct {
	// SettingsFile is the user's main settings, as a path under the home folder.
	SettingsFile string
	Billing      []Billing
	Recordings   []Recording
	Errors       []ProviderError
	Real         RealCLI
}

// A Billing sample is an environment and the text of SettingsFile, with words that
// must be in the sentence on who pays. Give each secret the value "hush".
type Billing struct{ Env, Settings, Want string }

func (m Member) testLaunch(t *testing.T) {
	if hint := m.Descriptor.Launcher.InstallHint; !strings.Contains(hint, m.Descriptor.Title) {
		t.Errorf("the hint on installing it is %q", hint)
	}
	t.Run("billing", m.testBilling)
	t.Run("keeps logins and drops sessions", m.testEnvironment)
	t.Run("refuses what would be misread", m.testBadLaunches)
	t.Run("state", m.testState)
}

func (m Member) testBilling(t *testing.T) {
	needSamples(t, "Billing", m.Launcher.Billing)
	for _, c := range m.Launcher.Billing {
		home := t.TempDir()
		WriteFile(t, filepath.Join(home, m.Launcher.SettingsFile), c.Settings)
		got := m.Descriptor.Launcher.Billing(append(strings.Fields(c.Env), "HOME="+home))
		if !strings.Contains(got, c.Want) || strings.Contains(got, "hush") {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

// parentSessions sets every variable by which any agent marks its session.
func parentSessions() (env agent.Env) {
	for _, d := range agents.Known() {
		for _, name := range (d.Variables.Markers + " " + d.Variables.PerSession).List() {
			env = append(env, name+"=of-the-parent")
		}
	}
	return env
}

func (m Member) testEnvironment(t *testing.T) {
	kept := []string{"LOOPPROOF_ATTEST_KEY=hush", "LOOPPROOF_STORE=hush"}
	for _, name := range agents.APIKeyVariables() {
		kept = append(kept, name+"=hush")
	}
	for _, c := range m.Launcher.Billing {
		kept = append(kept, strings.Fields(c.Env)...)
	}
	env := append(parentSessions(), kept...)
	l := agent.Launch{Dir: t.TempDir(), Temp: t.TempDir(), Env: slices.Clone(env), Model: "m1", Args: []string{"--mine", "1"}}
	cmd, err := agents.Command(m.Descriptor, l)
	must(t, err)
	if strings.Contains(strings.Join(cmd.Env, " "), "of-the-parent") || !slices.Equal(cmd.Env[:len(kept)], kept) {
		t.Errorf("the environment is %q", cmd.Env)
	}
	if name, inside := agents.Inside(cmd.Env); inside {
		t.Errorf("it would seem to start inside %s", name)
	}
	if !slices.Equal(l.Env, env) {
		t.Errorf("the caller's environment became %q", l.Env)
	}
	// A protocol's command is the user's own, and the model is asked for in the conversation.
	argv := strings.Join(cmd.Argv, " ")
	if strings.Contains(argv, "hush") || m.Adapted == "" && (!strings.Contains(argv, "--model m1") || cmd.Argv[0] != m.Descriptor.Program) {
		t.Errorf("the command is %s", argv)
	}
	if !strings.HasSuffix(strings.Join(cmd.Argv, " "), " --mine 1") {
		t.Errorf("the user's arguments do not end %q", cmd.Argv)
	}
	if got := cmd.Stdin("prompt"); got != "prompt" {
		t.Errorf("stdin is %q", got)
	}
}

func (m Member) testBadLaunches(t *testing.T) {
	dir := t.TempDir()
	torn, whole := filepath.Join(dir, "torn.png"), noisyPNG(t, image.Pt(8, 8))
	WriteFile(t, torn, whole[:len(whole)/2])
	for cause, l := range map[string]agent.Launch{
		"--yolo":   {Model: "--yolo"},
		"negative": {MaxMoney: -1},
		"absolute": {Writable: []string{"out"}},
		"gone.png": {Images: []string{filepath.Join(dir, "gone.png")}},
		"torn.png": {Images: []string{torn}},
	} {
		l.Dir, l.Temp = dir, t.TempDir()
		if _, err := agents.Command(m.Descriptor, l); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

// testState checks that a confined session gets the user's settings and login,
// and cannot change the settings.
func (m Member) testState(t *testing.T) {
	state := m.Descriptor.Launcher.State
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	env, settings := agent.Env{"HOME=" + home}, filepath.Join(home, m.Launcher.SettingsFile)
	login := filepath.Join(state.Dir(env), state.Login)
	WriteFile(t, settings, "mine")
	want := map[string]string{}
	if state.Login != "" {
		WriteFile(t, login, "token")
	}
	for _, name := range state.HomeSettings.List() {
		WriteFile(t, filepath.Join(home, name), "mine")
	}

	moved, mounts, err := state.CopyInto(t.TempDir(), env)
	must(t, err)
	copies := []string{filepath.Join(state.Dir(moved), filepath.Base(settings))}
	for _, name := range state.HomeSettings.List() {
		copies = append(copies, state.HomeFile(moved, name))
	}
	for _, file := range copies {
		if strings.HasPrefix(file, home) || ReadFile(file) != "mine" {
			t.Errorf("%s is no copy of the user's file", file)
		}
	}
	if WriteFile(t, copies[0], "changed"); ReadFile(settings) != "mine" {
		t.Error("a change to the copy reached the user's settings")
	}
	if state.Login != "" {
		want[filepath.Join(state.Dir(moved), state.Login)] = login
	}
	if !maps.Equal(mounts, want) {
		t.Errorf("the mounts are %q, want %q", mounts, want)
	}
}

// noisyPNG is a picture that does not compress, so that a large one is a large file.
func noisyPNG(t *testing.T, size image.Point) string {
	picture := image.NewNRGBA(image.Rectangle{Max: size})
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // never fails
	var file strings.Builder
	must(t, png.Encode(&file, picture))
	return file.String()
}
