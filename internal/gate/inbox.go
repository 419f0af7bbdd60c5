package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
)

// The inbox lies in the project, where a sandboxed agent can write. No tree
// counts it.
const (
	inboxParent    = ".loopproof"
	inboxDir       = inboxParent + "/inbox"
	maxRequestSize = 64 << 10
	maxRequests    = 100
)

// An InboxRequest is a request from an agent that cannot reach the state. It is
// untrusted, so it can carry no result and start no command.
type InboxRequest struct {
	Session string           `json:"session,omitempty"`
	Say     *proof.Statement `json:"say,omitempty"`
	Status  bool             `json:"status,omitempty"`
}

// Post leaves a request for the next hook, which runs outside the sandbox.
func Post(project string, l InboxRequest) error {
	if err := post(project, l); err != nil {
		return fault.Invalid("home_unwritable", "neither the state folder nor the project's %s can be written: %w\n"+
			"Use the tools of `loopproof mcp`, which runs outside the sandbox.", inboxDir, err)
	}
	return nil
}

func post(project string, l InboxRequest) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(project)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(inboxDir, 0o755); err != nil {
		return err
	}
	// Names sort by time, since a later claim replaces an earlier one.
	name := path.Join(inboxDir, fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()[:8]))
	return errors.Join(
		root.WriteFile(path.Join(inboxParent, ".gitignore"), []byte("*\n"), 0o644),
		root.WriteFile(name, data, 0o644),
		root.Rename(name, name+".json"),
	)
}

// takeInbox removes and returns this conversation's requests. It leaves those of
// any other that we know.
func (k *hook) takeInbox(ctx context.Context, project string) (requests []InboxRequest, err error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, dir := range []string{inboxParent, inboxDir} {
		if info, _ := root.Lstat(dir); info == nil || !info.IsDir() {
			return nil, nil
		}
	}
	entries, err := fs.ReadDir(root.FS(), inboxDir)
	for _, entry := range entries {
		name := path.Join(inboxDir, entry.Name())
		if !entry.Type().IsRegular() || path.Ext(name) != ".json" || len(requests) == maxRequests {
			continue
		}
		request := readRequest(root, name)
		if request.Session != "" && request.Session != k.Session {
			if theirs, _ := journal.CurrentTurns(ctx, k.home.Events, request.Session); len(theirs) > 0 {
				continue
			}
		}
		// Of two hooks at once, the one that removes it has it.
		if root.Remove(name) == nil {
			requests = append(requests, request)
		}
	}
	return requests, err
}

// readRequest gives an empty request for a file that is none.
func readRequest(root *os.Root, name string) InboxRequest {
	file, err := root.Open(name)
	if err != nil {
		return InboxRequest{}
	}
	defer file.Close()
	return parseRequest(file)
}

func parseRequest(r io.Reader) (l InboxRequest) {
	if json.NewDecoder(io.LimitReader(r, maxRequestSize)).Decode(&l) != nil {
		return InboxRequest{}
	}
	return l
}

// serveInbox answers the requests, in words for the agent.
func (k *hook) serveInbox(ctx context.Context, record *journal.Turn) (replies []string, err error) {
	requests, err := k.takeInbox(ctx, record.Project)
	if err != nil || len(requests) == 0 {
		return nil, err
	}
	t, err := loadTurn(ctx, k.home, record)
	if err == nil {
		err = t.frame(ctx, Options{})
	}
	if err != nil {
		return nil, err
	}
	for _, l := range requests {
		replies = append(replies, "loopproof: "+t.answerRequest(ctx, l))
	}
	return replies, nil
}

func (t *openTurn) answerRequest(ctx context.Context, l InboxRequest) string {
	if l.Say == nil && !l.Status {
		return "a file in " + inboxDir + " was no statement, and is ignored"
	}
	reply, err := t.Answer(ctx, channel.Request{Say: l.Say})
	switch {
	case err != nil:
		return "refused: " + view.Clean(err.Error())
	case l.Say != nil:
		return "recorded: " + view.Clean(l.Say.String())
	}
	var page text.Page
	page.Verdict(view.VerdictFor(*reply.Verdict, view.Reader{Agent: true}))
	return page.String()
}
