package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"noob/core/policy"
)

// Record says what an execution's journal holds.
type Record int

// The choices.
const (
	RecordMetadata Record = iota // no input, prompt, answer or result
	RecordFull
	RecordNothing
)

const (
	journalVersion = 1
	journalStamp   = "20060102T150405Z"
	maxJournals    = 1000
	maxJournalAge  = 30 * day
	day            = 24 * time.Hour
)

// A journal is for people to read afterwards; nothing here reads one. A nil one does nothing.
type journal struct {
	file *os.File
	full bool
	mask policy.Mask // a harness may print what it was given
}

func stateHome(environ []string) (string, error) {
	state := getenv(environ, "XDG_STATE_HOME")
	if home := getenv(environ, "HOME"); !filepath.IsAbs(state) {
		if state = filepath.Join(home, ".local", "state"); !filepath.IsAbs(home) {
			return "", errors.New("neither XDG_STATE_HOME nor HOME names a folder")
		}
	}
	return policy.Real(filepath.Join(state, "noob")), nil
}

// stateFolder is a private folder of noob's that lies outside the workspace.
func (c *Context) stateFolder(name string) (string, error) {
	state, err := stateHome(c.environ)
	if err != nil {
		return "", err
	}
	dir := policy.Real(filepath.Join(state, name))
	if policy.Within(dir, c.Root) {
		return "", fmt.Errorf("%s lies inside the workspace", dir)
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func openJournal(c *Context, record Record) (*journal, *Error) {
	if record == RecordNothing {
		return nil, nil
	}
	j := &journal{full: record == RecordFull}
	dir, err := c.stateFolder("run-journals")
	if err == nil {
		if _, done := pruned.LoadOrStore(dir, true); !done {
			pruneJournals(dir, time.Now())
		}
		j.file, err = os.OpenFile(filepath.Join(dir, journalName(time.Now(), c.ID)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return nil, fail(JournalFailed, "cannot start the journal: %v; set XDG_STATE_HOME to a folder outside the workspace, or pass --no-record", err)
	}
	if j.full {
		j.mask.LearnFile(filepath.Join(c.Root, ".env"))
	}
	j.learn(c.environ)
	return j, nil
}

func journalName(began time.Time, id string) string {
	return began.UTC().Format(journalStamp) + "-" + id + ".jsonl"
}

// pruned holds the folders that this process has seen to.
var pruned sync.Map

// pruneJournals goes by names alone, so that it costs one listing. It spares the last day's, which may be in use.
func pruneJournals(dir string, now time.Time) {
	entries, _ := os.ReadDir(dir) // the oldest first
	for i, entry := range entries {
		stamp, rest, _ := strings.Cut(entry.Name(), "-wf_")
		began, err := time.Parse(journalStamp, stamp)
		if err != nil || !strings.HasSuffix(rest, ".jsonl") {
			continue
		}
		if age := now.Sub(began); age < day || (age < maxJournalAge && len(entries)-i < maxJournals) {
			return
		}
		_ = os.Remove(filepath.Join(dir, entry.Name())) // another process may have been faster
	}
}

// learn takes in the secrets among variables, spelt as they are in JSON.
func (j *journal) learn(environ []string) {
	if j == nil || !j.full {
		return
	}
	for _, entry := range environ {
		quoted, _ := json.Marshal(entry)
		name, value, _ := strings.Cut(string(quoted[1:len(quoted)-1]), "=")
		j.mask.LearnNamed(name, value)
	}
}

// write fails once at most: a full disk ends the journal, not the work.
func (j *journal) write(event Event) error {
	if j == nil || j.file == nil || (!j.full && event.Type == RunNative) {
		return nil
	}
	if !j.full {
		event = withoutContent(event)
	}
	line, err := json.Marshal(struct {
		Version int `json:"v"`
		Event
	}{journalVersion, event})
	if err == nil {
		_, err = j.file.WriteString(j.mask.Hide(string(line)) + "\n")
	}
	if err != nil {
		j.close()
		return fmt.Errorf("the journal ends here: %w", err)
	}
	return nil
}

func withoutContent(event Event) Event {
	event.Input, event.Prompt, event.Output, event.Result = nil, "", nil, nil
	if event.Error != nil {
		event.Error = new(*event.Error)
		event.Error.Message, event.Error.Cause = cmp.Or(event.Error.Message, "the reason is left out of this journal"), nil
	}
	return event
}

func (j *journal) close() {
	if j != nil && j.file != nil {
		j.file.Close()
		j.file = nil
	}
}
