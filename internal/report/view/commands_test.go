package view

import (
	"encoding/json"
	"testing"
)

func TestNoLineIsAWorkflowCommand(t *testing.T) {
	for text, want := range map[string]string{
		"::error::no\n":                 `\::error::no` + "\n",
		"ok\n \t::add-mask::x":          "ok\n \t\\::add-mask::x",
		"50%\r::notice::x\r\n":          "50%\r\\::notice::x\r\n",
		"\u200b\u00a0::warning::x":      "\u200b\u00a0\\::warning::x",
		"see ##[error]x and ###[group]": `see ##\[error]x and ###\[group]`,
		"cart::tests::empty failed":     "cart::tests::empty failed",
	} {
		if got := Inert(text); got != want || Inert(got) != got {
			t.Errorf("%q became %q", text, got)
		}
	}
	var back string
	if data := InertJSON([]byte(`"##[error]"`)); json.Unmarshal(data, &back) != nil || back != "##[error]" || Inert(string(data)) != string(data) {
		t.Errorf("in JSON it became %s", data)
	}
}
