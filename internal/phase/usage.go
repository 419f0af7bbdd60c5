package phase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/big"
	"os"
	"path/filepath"

	"loopproof/internal/budget"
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

func readSmall(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxReply {
		return nil, errors.New("it is not a file of at most 1 MiB")
	}
	return os.ReadFile(path)
}

type usageFile struct {
	Model     string          `json:"model"`
	Reasoning string          `json:"reasoning"`
	Money     json.RawMessage `json:"microusd"`
	Tokens    json.RawMessage `json:"tokens"`
	RunID     *string         `json:"run_id"`
	Iteration *int            `json:"iteration"`
	CallID    *string         `json:"call_id"`
}

// parseUsage keeps every amount that it can read, whatever else is wrong.
func parseUsage(data []byte, r Request) (u budget.Usage, fault error) {
	data = trimMark(data)
	values := json.NewDecoder(bytes.NewReader(data))
	for n := 0; ; n++ {
		var f usageFile
		err := values.Decode(&f)
		if errors.Is(err, io.EOF) {
			return u, cmp.Or(fault, Strict(data))
		}
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
			return u, cmp.Or(fault, err)
		}
		u.Model, u.Reasoning = cmp.Or(f.Model, u.Model), cmp.Or(f.Reasoning, u.Reasoning)
		fault = cmp.Or(fault, plainError(err), addAmount(&u.Money, "microusd", f.Money), addAmount(&u.Tokens, "tokens", f.Tokens))
		switch {
		case n > 0:
			fault = cmp.Or(fault, errors.New("it holds more than one report"))
		case *cmp.Or(f.RunID, &r.RunID) != r.RunID, *cmp.Or(f.Iteration, &r.Iteration) != r.Iteration, r.CallID != "" && *cmp.Or(f.CallID, &r.CallID) != r.CallID:
			fault = cmp.Or(fault, errors.New("it is stale, since it names another run, attempt or call"))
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
