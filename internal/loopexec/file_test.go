package loopexec

import (
	"errors"
	"testing"

	"loopproof/internal/sys/jsonc"
)

func FuzzFile(f *testing.F) {
	f.Add([]byte(`{"schema_version": 1, "exec": ["a"], "check": ["b"], "metering": {"mode": "observed", "usage": ["c"]},
		"candidate": {"root": "art", "include": ["x"]}, "score": {"command": ["d"], "direction": "minimize", "max": 1, "patience": 1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		err := jsonc.Parse("workflow.json", data, new(File), fileRules())
		if e, ok := errors.AsType[*jsonc.Error](err); err != nil && (!ok || e.Line < 1 || e.Cause == "" || e.Fix == "") {
			t.Fatalf("a poor error: %#v", err)
		}
	})
}
