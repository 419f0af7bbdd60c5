package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/picture"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// maxBytes bounds a picture's file.
const maxBytes = 256 << 20

// A CaptureOutput is what a captures command left behind.
type CaptureOutput struct {
	Candidate proof.TreeID
	Reply     []byte
	// Files were in the folder Out. Read returns one by its hash.
	Out   string
	Files []proof.File
	Read  func(sha256 string) ([]byte, error)
}

type capturesReply struct {
	loop.Setup
	Candidate proof.TreeID `json:"candidate_id"`
	Views     []struct {
		ID   string          `json:"id"`
		File string          `json:"file"`
		Pose json.RawMessage `json:"pose"`
	} `json:"views"`
}

// Pictures reads the output, and holds it to the views that are wanted and to the
// run's first captures, if it has any. On an error, it still returns what it read.
func (s CaptureOutput) Pictures(wanted []string, first *loop.Captured) (setup loop.Setup, views []loop.View, err error) {
	var reply capturesReply
	if err := phase.Decode(s.Reply, &reply); err != nil {
		return setup, nil, fmt.Errorf("the command's reply cannot be read: %w", err)
	}
	setup = loop.Setup{Engine: canonical(reply.Engine), Warmup: canonical(reply.Warmup), Conditions: canonical(reply.Conditions)}
	if reply.Candidate != "" && reply.Candidate != s.Candidate {
		return setup, nil, fmt.Errorf("they are of another candidate, %s", reply.Candidate.Short())
	}
	for _, v := range reply.Views {
		if v.ID == "" || find(views, v.ID) != nil {
			return setup, views, fmt.Errorf("each view needs an id of its own, and one has %q", v.ID)
		}
		file, err := s.picture(v.File)
		if err != nil {
			return setup, views, fmt.Errorf("the picture of the view %q %w", v.ID, err)
		}
		views = append(views, loop.View{ID: v.ID, Pose: canonical(v.Pose), File: file})
	}
	slices.SortStableFunc(views, func(a, b loop.View) int { return rank(wanted, a.ID) - rank(wanted, b.ID) })
	return setup, views, checkCameras(views, wanted, first)
}

// rank puts the wanted views first, in their order.
func rank(wanted []string, id string) int {
	if i := slices.Index(wanted, id); i >= 0 {
		return i
	}
	return len(wanted)
}

func find(views []loop.View, id string) *loop.View {
	if i := slices.IndexFunc(views, func(v loop.View) bool { return v.ID == id }); i >= 0 {
		return &views[i]
	}
	return nil
}

// checkCameras refuses views that are missing, or whose pose differs from the first captures.
func checkCameras(views []loop.View, wanted []string, first *loop.Captured) error {
	for _, id := range wanted {
		if find(views, id) == nil {
			return fmt.Errorf("the view %q is missing", id)
		}
	}
	if len(views) == 0 {
		return errors.New("there is no view")
	}
	if first == nil {
		return nil
	}
	for _, was := range first.Views {
		switch now := find(views, was.ID); {
		case now == nil:
			return fmt.Errorf("the view %q of attempt %d is missing", was.ID, first.Iteration)
		case !bytes.Equal(now.Pose, was.Pose):
			return fmt.Errorf("the camera of the view %q has moved, from %.200s in attempt %d to %.200s", was.ID, redact.JSON(was.Pose), first.Iteration, redact.JSON(now.Pose))
		}
	}
	return nil
}

// picture finds a file that the command wrote to Out. A file from anywhere else
// need not show this candidate.
func (s CaptureOutput) picture(name string) (proof.File, error) {
	if rel, err := filepath.Rel(s.Out, name); err == nil && filepath.IsAbs(name) {
		name = rel
	}
	i := slices.IndexFunc(s.Files, func(f proof.File) bool { return f.Name == filepath.ToSlash(filepath.Clean(name)) })
	if i < 0 {
		return proof.File{}, fmt.Errorf("is missing: %q is not a file in $LOOPPROOF_OUT", name)
	}
	if s.Files[i].Size > maxBytes {
		return proof.File{}, errors.New("is over 256 MiB")
	}
	data, err := s.Read(s.Files[i].SHA256)
	if err != nil {
		return proof.File{}, fmt.Errorf("cannot be read: %w", err)
	}
	return s.Files[i], picture.Validate(data)
}

// canonical gives equal values equal bytes, whatever their keys' order.
func canonical(raw json.RawMessage) json.RawMessage {
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return raw
	}
	if value == nil {
		return nil
	}
	data, _ := json.Marshal(value) // What was read from JSON always encodes.
	return data
}
