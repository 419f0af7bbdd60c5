package workflow

import (
	"slices"
	"strings"

	"loopproof/internal/phase"
)

// ReadSet reads a list command's members, sorted: one a line, or {"ids": [...]}.
func ReadSet(data []byte) ([]string, error) {
	text := strings.TrimSpace(strings.ToValidUTF8(string(data), "\uFFFD"))
	members := strings.Split(text, "\n")
	if rest, object := strings.CutPrefix(text, "{"); object && strings.HasPrefix(strings.TrimSpace(rest), `"ids"`) {
		var reply struct {
			IDs []string `json:"ids"`
		}
		if err := phase.Decode([]byte(text), &reply); err != nil {
			return nil, err
		}
		members = reply.IDs
	}
	for i := range members {
		members[i] = strings.TrimSpace(members[i])
	}
	slices.Sort(members)
	return slices.DeleteFunc(slices.Compact(members), func(member string) bool { return member == "" }), nil
}
