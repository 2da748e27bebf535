package session

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"testing"

	"noob/core/model"
	"noob/proto"
)

// shelvedTurn opens session a, adds a turn and closes it. It returns the prompts that it found there.
func shelvedTurn(t *testing.T, sh *Shelf, st Store, prompt string) string {
	t.Helper()
	s, err := sh.Open(st, "a", "/project")
	if err != nil {
		t.Fatal(err)
	}
	defer sh.Close(s)
	found := fmt.Sprint(s.Prompts())
	if s.Prefix == nil {
		s.Prefix = &model.Prefix{System: "system", Tools: []byte("[]")}
	}
	if err := s.Claim(); err != nil {
		t.Fatal(err)
	}
	s.Append(PromptItem(prompt, ""))
	s.Record(&proto.UserEcho{Text: prompt})
	s.Append(model.Item{Role: model.Assistant, Text: "answer"})
	state := s.Ledger.State()
	state.Requests++
	s.Ledger.Restore(state)
	s.AddUsage(proto.Tokens{Prompt: 10, Completion: 2}, true)
	return found
}

func TestShelvedSessionIsAsOnDiskWithoutBeingRead(t *testing.T) {
	st, sh := Store{Dir: t.TempDir()}, &Shelf{}
	shelvedTurn(t, sh, st, "one")
	shelvedTurn(t, sh, st, "two")
	first := &sh.kept[0].session.Items[0]
	shelved, err := sh.Open(st, "a", "/project")
	if err != nil || &shelved.Items[0] != first {
		t.Fatal("it was read again:", err)
	}
	if _, err := st.Open("a", "/project"); !errors.As(err, new(*HeldError)) {
		t.Errorf("it is not locked: %v", err)
	}
	shelved.Close()
	read, err := st.Open("a", "/project")
	if err != nil {
		t.Fatal(err)
	}
	read.Close()
	shelved.Ledger.Save, read.Ledger.Save = nil, nil
	shelved.log.pending, read.log.pending = nil, nil
	if !reflect.DeepEqual(shelved, read) {
		t.Errorf("from the shelf:\n%+v\nfrom disk:\n%+v", shelved, read)
	}
}

func TestShelfYieldsToOtherProcesses(t *testing.T) {
	st, sh := Store{Dir: t.TempDir()}, &Shelf{}
	shelvedTurn(t, sh, st, "one")
	shelvedTurn(t, nil, st, "elsewhere")
	if found := shelvedTurn(t, sh, st, "two"); found != "[one elsewhere]" {
		t.Errorf("after another's turn: %s", found)
	}
	if err := os.Remove(st.path("a")); err != nil {
		t.Fatal(err)
	}
	if found := shelvedTurn(t, sh, st, "anew"); found != "[]" {
		t.Errorf("after its deletion: %s", found)
	}
	held, err := st.Open("a", "/project")
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	if _, err := sh.Open(st, "a", "/project"); !errors.As(err, new(*HeldError)) {
		t.Errorf("while another has it: %v", err)
	}
}

type fileOfSize struct {
	os.FileInfo
	size int64
}

func (f fileOfSize) Size() int64 { return f.size }

func TestShelfIsBounded(t *testing.T) {
	for size, want := range map[int64]int{1: maxShelved, maxShelvedBytes / 3: 3} {
		sh := &Shelf{}
		for n := range 40 {
			sh.put(shelved{&Session{ID: fmt.Sprint(n)}, fileOfSize{size: size}})
		}
		if len(sh.kept) != want || sh.kept[want-1].session.ID != "39" {
			t.Errorf("of %d bytes it keeps %d, not the newest %d", size, len(sh.kept), want)
		}
	}
}
