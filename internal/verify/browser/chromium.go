package browser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"loopproof/internal/core/proof"
)

// ChromiumVar names the browser's program on a machine where it is not found.
const ChromiumVar = "LOOPPROOF_CHROMIUM"

// findChromium returns the program that was named, else the first in the usual places.
func findChromium(named string) (string, error) {
	const elsewhere = "name its program in $" + ChromiumVar + ` or as "chromium" in ` + proof.PolicyFile + "."
	if named = cmp.Or(named, os.Getenv(ChromiumVar)); named != "" {
		program, err := exec.LookPath(named)
		if err != nil {
			return "", newTrouble(proof.MissingTool, installAdvice()+", or "+elsewhere, "Chromium is not installed at %s", named)
		}
		return program, nil
	}
	for _, place := range usualPlaces() {
		if program, err := exec.LookPath(place); err == nil {
			return program, nil
		}
	}
	return "", newTrouble(proof.MissingTool, installAdvice()+", or "+elsewhere, "Chromium is not installed")
}

func installAdvice() string {
	switch runtime.GOOS {
	case "darwin":
		return "Install it with `brew install --cask google-chrome`"
	case "windows":
		return "Install it with `winget install Google.Chrome`"
	}
	return "Install it with your package manager, as in `apt install chromium`"
}

func usualPlaces() []string {
	places := strings.Fields("chromium chromium-browser google-chrome google-chrome-stable chrome chrome-headless-shell microsoft-edge")
	switch runtime.GOOS {
	case "darwin":
		for _, root := range []string{"/", os.Getenv("HOME")} {
			for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
				places = append(places, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		for _, program := range []string{`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				places = append(places, filepath.Join(os.Getenv(root), program))
			}
		}
	default:
		places = append(places, "/opt/google/chrome/chrome", "/snap/bin/chromium")
	}
	if cache, err := os.UserCacheDir(); err == nil {
		downloads, _ := filepath.Glob(filepath.Join(cache, "ms-playwright", "chromium*", "chrome-*", "chrome*"))
		slices.Reverse(downloads)
		for _, program := range downloads {
			if name := strings.TrimSuffix(filepath.Base(program), ".exe"); name == "chrome" || name == "chrome-headless-shell" {
				places = append(places, program)
			}
		}
	}
	return places
}

// switches are added to chromedp's own, which turn the sandbox off only for root.
var switches = []string{
	// The browser must make no requests of its own.
	"disable-quic", "disable-component-update", "disable-domain-reliability", "no-pings",
	"disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication,NetworkTimeServiceQuerying," +
		// Nobody sees its toolbar, which would take processes of its own.
		"InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
	// Everything is drawn in software, WebGL too, so that no graphics card has a say in the pixels.
	"use-gl=angle", "use-angle=swiftshader", "enable-unsafe-swiftshader", "disable-gpu-rasterization", "disable-gpu-compositing",
	"disable-accelerated-2d-canvas", "disable-partial-raster", "disable-skia-runtime-opts", "disable-lcd-text", "font-render-hinting=none",
	"lang=en-US",
}

// A chromium is a running browser with an empty profile.
type chromium struct {
	// ctx is the parent of every tab.
	ctx  context.Context
	stop func()
	// version is as in "Chrome/140.0.7339.80".
	version string
}

// ownTempDir holds what Chromium leaves behind when it is killed. Its path is
// short, since Chromium does not start if that of its socket there is too long.
func ownTempDir() (string, error) {
	const longest = 40
	if runtime.GOOS != "windows" && len(os.TempDir()) > longest {
		if dir, err := os.MkdirTemp("/tmp", "loopproof"); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", "loopproof")
}

func (s Site) launch(ctx context.Context, program string) (*chromium, error) {
	temp, err := ownTempDir()
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder for Chromium: %w", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.Env("TMPDIR="+temp))
	for _, text := range switches {
		if name, value, ok := strings.Cut(text, "="); ok {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	process, kill := chromedp.NewExecAllocator(ctx, options...)
	// chromedp logs each event that a newer browser words differently.
	root, release := chromedp.NewContext(process, chromedp.WithErrorf(func(string, ...any) {}))
	c := &chromium{ctx: root, stop: func() {
		release()
		kill()
		_ = os.RemoveAll(temp) // A leftover says nothing about the pages.
	}}
	err = s.withTimeout(ctx, "Chromium did not start", "", func(ctx context.Context) error {
		// The browser lives as long as the context of its first call.
		defer context.AfterFunc(ctx, kill)()
		about, err := chromedp.CallBrowser(root, cdpbrowser.GetVersion, cdp.Empty{})
		if err != nil {
			return newTrouble(proof.MissingTool, "Make sure that `"+program+" --headless` runs here, or name another browser in $"+ChromiumVar+".",
				"Chromium did not start: %v", err)
		}
		c.version = about.Product
		return nil
	})
	if err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}
