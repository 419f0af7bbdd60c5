package phase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/big"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"loopproof/internal/core/budget"
)

// A Report is what a command wrote to $LOOPPROOF_USAGE.
type Report struct {
	// Usage holds the amounts that could be read. With a Fault, they are only
	// lower bounds.
	Usage budget.Usage
	Fault string
}

// Usage reads the command's report, or nil if it made none.
func (s *Stage) Usage() *Report {
	data, err := readSmall(filepath.Join(s.dir, "usage.json"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	var r Report
	if err == nil {
		r.Usage, err = parseUsage(data, s.request)
	}
	if err != nil {
		r.Fault = fmt.Sprintf("what the %s wrote to $LOOPPROOF_USAGE cannot be trusted: %v\n"+
			`It should be one object, as in {"model": "m", "microusd": 120000, "tokens": 900}.`, s.request.Phase, err)
	}
	return &r
}

// AbandonedUsage reads what a call had reported when loopproof was killed, from the
// stage that it left under parent. The call may have spent more.
func AbandonedUsage(parent, callID string) budget.Usage {
	// With no stage to read, the cost stays unknown.
	dirs, _ := os.ReadDir(parent)
	for _, dir := range dirs {
		s := Stage{dir: filepath.Join(parent, dir.Name())}
		data, err := os.ReadFile(filepath.Join(s.dir, "request.json"))
		if err != nil || json.Unmarshal(data, &s.request) != nil || s.request.CallID != callID {
			continue
		}
		if report := s.Usage(); report != nil {
			return report.Usage
		}
	}
	return budget.Usage{}
}

func readSmall(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxReply {
		return nil, errors.New("it is not a file of at most 1 MiB")
	}
	return os.ReadFile(path)
}

// A usageLabel is all of a report but its amounts.
type usageLabel struct {
	Model     string `json:"model"`
	Reasoning string `json:"reasoning"`
	RunID     string `json:"run_id"`
	Iteration int    `json:"iteration"`
	CallID    string `json:"call_id"`
}

// parseUsage keeps every amount that it can read, whatever else is wrong.
func parseUsage(data []byte, r Request) (budget.Usage, error) {
	data = trimBOM(data)
	u, fault := readAmounts(data)
	label := usageLabel{RunID: r.RunID, Iteration: r.Iteration, CallID: r.CallID}
	fault = cmp.Or(fault, Decode(data, &label))
	if label.RunID != r.RunID || label.Iteration != r.Iteration || r.CallID != "" && label.CallID != r.CallID {
		fault = cmp.Or(fault, errors.New("it is stale, since it names another run, attempt or call"))
	}
	u.Model, u.Reasoning = label.Model, label.Reasoning
	return u, fault
}

// readAmounts goes token by token, so that a report which is cut short, or
// gives an amount twice, loses none of them.
func readAmounts(data []byte) (u budget.Usage, fault error) {
	d := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := d.ReadToken()
		if err != nil {
			return u, fault
		}
		if _, reports := d.StackIndex(0); reports > 1 {
			fault = cmp.Or(fault, errors.New("it holds more than one report"))
		}
		if d.StackDepth() != 1 || token.Kind() != '"' {
			continue
		}
		name := token.String()
		// What cannot be read is left out here, and Decode says why.
		value, _ := d.ReadValue()
		switch name {
		case "microusd":
			fault = cmp.Or(fault, addAmount(&u.Money, name, json.RawMessage(value)))
		case "tokens":
			fault = cmp.Or(fault, addAmount(&u.Tokens, name, json.RawMessage(value)))
		}
	}
}

// Amount reads a whole number that is not negative. It is nil if raw is empty
// or null, and if it cannot be read.
func Amount[T ~int64](name string, raw json.RawMessage) (*T, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return nil, nil
	}
	number, _, err := big.ParseFloat(string(raw), 10, 128, big.ToZero)
	if err != nil {
		return nil, fmt.Errorf("%s is not a number", name)
	}
	amount, accuracy := number.Int64()
	switch {
	case number.Sign() < 0:
		return nil, fmt.Errorf("%s is negative", name)
	case amount == math.MaxInt64:
		return nil, fmt.Errorf("%s is too large", name)
	case accuracy != big.Exact:
		return new(T(amount)), fmt.Errorf("%s is not a whole number", name)
	}
	return new(T(amount)), nil
}

func addAmount[T ~int64](sum **T, name string, raw json.RawMessage) error {
	amount, err := Amount[T](name, raw)
	if amount != nil && *sum != nil {
		*amount += min(**sum, math.MaxInt64-*amount)
	}
	*sum = cmp.Or(amount, *sum)
	return err
}
