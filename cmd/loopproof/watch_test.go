package main

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/testkit/testenv"
)

func TestALiveRunIsAPageThatOnlyItsAddressOpens(t *testing.T) {
	testenv.Need(t, "chromium")
	c := newChat(t)
	c.put("../plan.md", "- [ ] Add <b>gifts</b>\n- [ ] Add tips\n")
	run := c.command("loopproof", "run", "--task-file", "../plan.md", "--exec", `echo '<i>wrapping</i>'; touch "$HOME/working"; sleep 600`)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { c.try("loopproof stop --now"); _ = run.Wait() }()
	c.person(`until test -e "$HOME/working"; do sleep 0.1; done`)

	watch := c.command("loopproof", "watch", "--web")
	output, err := watch.StdoutPipe()
	if err != nil || watch.Start() != nil {
		t.Fatal("watch did not start", err)
	}
	defer func() { _ = watch.Process.Signal(os.Interrupt); _ = watch.Wait() }()
	address, _ := bufio.NewReader(output).ReadString('\n')
	address = strings.TrimSpace(address)

	for _, try := range []struct {
		method, address, host string
		want                  int
	}{
		{"GET", address, "", 200}, {"GET", address[:strings.LastIndex(address, "/")+1], "", 403},
		{"GET", address, "shop.example", 403}, {"POST", address, "", 405},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), try.method, try.address, nil)
		request.Host = try.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != try.want {
			t.Errorf("%+v: got %d", try, response.StatusCode)
		}
	}
	browser := "chromium --headless --disable-gpu --disable-background-networking --user-data-dir=" + filepath.Join(c.dir, "../profile") + " --dump-dom "
	if os.Geteuid() == 0 {
		browser += "--no-sandbox "
	}
	c.has(c.person(browser+address), "item 1 of 2", "under way", "&lt;i&gt;wrapping", "Add &lt;b&gt;gifts", "!<b>gifts")
}
