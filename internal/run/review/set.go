package review

import (
	"errors"
	"slices"
	"strings"

	"loopproof/internal/verify/phase"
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
		if members = reply.IDs; members == nil {
			return nil, errors.New("its ids are null, and not a list")
		}
	}
	for i := range members {
		members[i] = strings.TrimSpace(members[i])
	}
	slices.Sort(members)
	return slices.DeleteFunc(slices.Compact(members), func(member string) bool { return member == "" }), nil
}
