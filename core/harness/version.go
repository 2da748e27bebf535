package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"

	"noob/core/textfile"
)

type version [3]int

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

func (v version) before(other version) bool { return slices.Compare(v[:], other[:]) < 0 }

var versionPattern = textfile.Pattern(`(\d+)\.(\d+)\.(\d+)`)

// parseVersion finds the version in text, and refuses one that is too old.
func (h Harness) parseVersion(text string) (v version, err error) {
	match := versionPattern().FindStringSubmatch(text)
	if match == nil {
		return v, h.fail(TooOld, fmt.Sprintf("gave no version: %.200q", text), "check that "+h.program()+" is the right program")
	}
	for i := range v {
		v[i], _ = strconv.Atoi(match[i+1]) // too many digits give the largest number
	}
	oldest := map[string]version{OpenCode: {1, 18, 4}, Codex: {0, 144, 0}, ClaudeCode: {2, 1, 205}, KimiCode: {0, 28, 1}}[h.Name]
	if v.before(oldest) {
		return v, h.fail(TooOld, v.String()+" is too old", "update it to "+oldest.String()+" or later")
	}
	return v, nil
}

// version asks each program once, until it is replaced.
func (r *run) version(ctx context.Context) (version, error) {
	info, err := os.Stat(r.path)
	if err != nil {
		return version{}, err
	}
	return once(ctx, fmt.Sprint("version ", r.Name, r.path, info.Size(), info.ModTime()), func() (version, error) {
		text, end, err := r.query(ctx, "--version")
		if err != nil || end.code != 0 {
			return version{}, cmp.Or(err, r.died(end))
		}
		return r.parseVersion(string(text))
	})
}

// checks holds, by key, a channel that carries what the check found, or nil until it has passed.
var checks sync.Map

// once runs a check until it has passed in this process. Callers with the same key take turns.
func once[T any](ctx context.Context, key string, check func() (T, error)) (value T, err error) {
	fresh := make(chan any, 1)
	fresh <- nil
	stored, _ := checks.LoadOrStore(key, fresh)
	slot := stored.(chan any)
	select {
	case found := <-slot:
		if found != nil {
			value = found.(T)
		} else if value, err = check(); err == nil {
			found = value
		}
		slot <- found
		return value, err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
