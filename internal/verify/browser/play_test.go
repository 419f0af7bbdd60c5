package browser

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func TestStepsDoWhatAPersonWould(t *testing.T) {
	needChromium(t)
	site := siteOf(t, map[string]string{
		"index.html": `<p>Total: 50</p><p hidden>Hidden</p><p style="opacity: 0">Faded</p><p style="text-transform: uppercase">Sale</p>
			<label>Size <select id="size"><option>S</option><option value="l">Large</option></select></label><input id="note" placeholder="A note">
			<button onclick="out.append('all')">Add all</button><button disabled>Pay</button><div style="height: 3000px"></div>
			<button onclick="confirm('Sure?') && setTimeout(() => out.append(size.value, ' ', note.value), 700)">Add</button>
			<p id="out"></p><a href="next.html">Go on</a><a href="gone.html">Gone</a>`,
		"next.html": `<h1>Thanks</h1><button>Under</button><div style="position: fixed; inset: 0"></div>`,
	})
	cases := []struct {
		path  string
		steps []proof.Step
		fault string
	}{
		{"/", []proof.Step{{Expect: "Sale"}, {Fill: "Size=Large"}, {Fill: "a note=x=1"}, {Click: "Add"}, {Expect: "l x=1"}, {Click: "Go on"}, {Expect: "Thanks"}}, ""},
		{"/", []proof.Step{{Expect: "Total: 5"}}, "does not show that"},
		{"/", []proof.Step{{Expect: "Hidden"}}, "does not show that"},
		{"/", []proof.Step{{Expect: "Faded"}}, "does not show that"},
		{"/", []proof.Step{{Click: "Pay"}}, "it is disabled"},
		{"/", []proof.Step{{Click: "Gone"}}, "status 404"},
		{"/next.html", []proof.Step{{Click: "Under"}}, "something else covers it"},
	}
	tour := proof.Tour{Only: true, Routes: []proof.Route{{Path: "/a-wrong-guess"}}}
	for _, c := range cases {
		tour.Visits = append(tour.Visits, proof.Visit{Path: c.path, Steps: c.steps})
	}
	log := &strings.Builder{}
	result, err := Check(t.Context(), site, nil, tour, t.TempDir(), log)
	if err != nil || result.Outcome() != proof.Passed {
		t.Fatalf("a visit's failure is no failure of the check: %v\n%s", err, log)
	}
	for i, c := range cases {
		if got := result.Browsed.Played[i].Fault; !strings.Contains(got, c.fault) || (got == "") != (c.fault == "") {
			t.Errorf("%s: the fault is %q, want %q", tour.Visits[i], got, c.fault)
		}
	}
}

func TestAServerNeverTellsTheAgentToEndAnother(t *testing.T) {
	needShell(t)
	site := Site{Serve: `printf 'Another dev server is already running.\nRun k%sll 12 to stop it.\n' i; exit 1`, Chromium: "false"}
	log := &strings.Builder{}
	if _, err := Check(t.Context(), site, nil, proof.Tour{}, t.TempDir(), log); err != nil || strings.Contains(log.String(), "kill") || !strings.Contains(log.String(), "Leave the other server running") {
		t.Errorf("%v\n%s", err, log)
	}
}
