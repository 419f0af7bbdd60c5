// Package review reads what a run's commands print about a candidate:
// readiness, captures, reviews, scores and lists. It refuses what cannot be
// evidence, and knows nothing of what is being made: cameras and conditions are only ever compared and hashed.
package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/verify/phase"
)

// ReadItems reads a readiness reply. hash gives a file's SHA-256 as it is now,
// or "" if there is none. The error is for a reply that is no list of items;
// problems says, in words, which of them are not ready.
func ReadItems(data []byte, require []string, hash func(path string) string) (items []loop.Item, problems []string, err error) {
	var reply struct {
		Items []loop.Item `json:"items"`
	}
	if err := phase.Decode(data, &reply); err != nil {
		return nil, nil, err
	}
	if len(reply.Items) == 0 && len(require) == 0 {
		return nil, nil, errors.New("it lists no items")
	}
	listed := func(id string) bool {
		return slices.ContainsFunc(items, func(item loop.Item) bool { return item.ID == id })
	}
	for _, item := range reply.Items {
		switch {
		case item.ID == "":
			return nil, nil, errors.New("an item has no id")
		case listed(item.ID):
			return nil, nil, fmt.Errorf("the item %q is listed twice", item.ID)
		}
		var problem string
		if item.Status, problem = itemStatus(item, hash); problem != "" {
			problems = append(problems, item.ID+" is "+problem)
		}
		items = append(items, item)
	}
	for _, id := range require {
		if !listed(id) {
			items, problems = append(items, loop.Item{ID: id, Status: "missing"}), append(problems, id+" is missing")
		}
	}
	return items, problems, nil
}

func itemStatus(item loop.Item, hash func(string) string) (status, problem string) {
	if item.Status != "resolved" {
		return "unresolved", "unresolved"
	}
	for _, f := range item.Files {
		switch now := hash(f.Path); {
		case now == "":
			return "missing", fmt.Sprintf("missing its file %s", f.Path)
		case f.SHA256 == "":
			return "missing", fmt.Sprintf("missing the sha256 of its file %s", f.Path)
		case !strings.EqualFold(now, f.SHA256):
			return "stale", fmt.Sprintf("stale, since %s no longer has the hash that it gives", f.Path)
		}
	}
	return item.Status, ""
}
