package review

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/redact"
)

// Basis is the same for two scores only if they may be compared. Captures that
// do not say how they were taken are trusted to be alike only within their run.
func Basis(p loop.Plan, c *loop.Captured) string {
	if c != nil && (c.Engine == nil || c.Conditions == nil || slices.ContainsFunc(c.Views, func(v loop.View) bool { return v.Pose == nil })) {
		return digest(methodHash(p, c), p.RunID)
	}
	return methodHash(p, c)
}

// Key is the same for two reviews of the same subject by the same critic.
// The subject is the hash of a tree or of a sample. The captures' pixels are left
// out, since a renderer may not repeat them exactly.
func Key(p loop.Plan, subject string, captured *loop.Captured) string {
	c := p.Critic
	parts := []any{subject, methodHash(p, captured), p.Task, c.Command, c.Agent, c.Model, c.Verifier, hashes(c.Scripts)}
	if p.Policy.Sandboxed() {
		parts = append(parts, "sandbox")
	}
	return digest(parts...)
}

// methodHash hashes the score command, the rubric and the references, and
// all that is known of how the captures were taken.
func methodHash(p loop.Plan, c *loop.Captured) string {
	parts := []any{p.Score.Command, p.Score.Minimize}
	if p.Critic != nil {
		parts = append(parts, p.Critic.Rubric.SHA256, hashes(p.Critic.References))
	}
	if c != nil {
		poses := map[string]json.RawMessage{}
		for _, v := range c.Views {
			poses[v.ID] = v.Pose
		}
		parts = append(parts, c.Setup, poses)
	}
	return digest(parts...)
}

// Drift says how the captures were not taken as the first ones were, or "".
func Drift(first, now *loop.Captured) string {
	if first == nil || now == nil {
		return ""
	}
	var changes []string
	for _, part := range []struct {
		name     string
		was, now json.RawMessage
	}{{"engine", first.Engine, now.Engine}, {"warm-up", first.Warmup, now.Warmup}, {"conditions", first.Conditions, now.Conditions}} {
		if !bytes.Equal(part.was, part.now) {
			changes = append(changes, fmt.Sprintf("the %s changed from %.200s to %.200s", part.name, redact.JSON(part.was), redact.JSON(part.now)))
		}
	}
	if len(now.Views) != len(first.Views) {
		changes = append(changes, fmt.Sprintf("there are %d views, where there were %d", len(now.Views), len(first.Views)))
	}
	return strings.Join(changes, ", and ")
}

func hashes(files []proof.File) (sums []string) {
	for _, f := range files {
		sums = append(sums, f.SHA256)
	}
	return sums
}

func digest(parts ...any) string {
	data, _ := json.Marshal(parts) // Strings and checked JSON always encode.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
