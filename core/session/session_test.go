package session

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"noob/core/model"
	"noob/proto"
	"noob/proto/view"
)

func open(t *testing.T, store Store) *Session {
	t.Helper()
	s, err := store.Open("s", "/project")
	if err == nil {
		err = s.Claim()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func shown(s *Session) string {
	var state view.State
	s.Replay(state.Apply, 0)
	var texts []string
	for _, it := range state.Items {
		if it.Call != nil {
			texts = append(texts, it.Call.Summary)
		} else {
			texts = append(texts, strings.TrimSpace(it.Text()))
		}
	}
	return strings.Join(texts, "|")
}

var conversation = []model.Item{
	PromptItem("[note] typed by hand, 日本語", ""),
	{Role: model.Assistant, Text: "looking", Reasoning: "hm", Calls: []model.Call{{ID: "a", Name: "ls", Args: "{}"}, {ID: "b", Name: "read", Args: `{"path":"x"}`}}},
	{Role: model.Tool, CallID: "a", Text: "listed"},
	{Role: model.Tool, CallID: "b", Text: "missing", Failed: proto.KindNotFound},
	{Role: model.Assistant, Text: "done"},
	PromptItem("second", "\nattached"),
}

func TestATranscriptCutAtAnyByteResumes(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := open(t, store)
	s.Prefix = &model.Prefix{System: "system", Tools: []byte("[]")}
	var ends []int // of each item's line, without its newline
	for _, it := range conversation {
		s.Append(it)
		info, _ := s.log.file.Stat()
		ends = append(ends, int(info.Size())-1)
		s.AddUsage(proto.Tokens{Prompt: 10, Completion: 1}, true)
	}
	s.Close()
	whole, _ := os.ReadFile(store.path("s"))

	next := PromptItem("after the crash", "")
	for cut := range len(whole) + 1 {
		if err := os.WriteFile(store.path("s"), whole[:cut], 0o600); err != nil {
			t.Fatal(err)
		}
		s := open(t, store)
		s.Append(next)
		want := s.Items
		s.Close()
		s = open(t, store)
		s.Close()

		kept := 0
		for kept < len(ends) && ends[kept] <= cut {
			kept++
		}
		calls, results := 0, 0
		for _, it := range s.Items {
			if calls += len(it.Calls); it.Role == model.Tool {
				results++
			}
		}
		now, _ := os.ReadFile(store.path("s"))
		switch {
		case !reflect.DeepEqual(s.Items, want) || !reflect.DeepEqual(s.Items[:kept], conversation[:kept]) || !reflect.DeepEqual(s.Items[len(s.Items)-1], next):
			t.Fatalf("cut at %d: %+v", cut, s.Items)
		case calls != results || !strings.HasPrefix(string(now), string(whole[:cut])) || s.Workspace != "/project":
			t.Fatalf("cut at %d: %d calls, %d results in\n%s", cut, calls, results, now)
		}
	}
}

func TestReplayFillsTheRecordsGaps(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := open(t, store)
	for n := range 4 {
		prompt := fmt.Sprint("prompt ", n/2) // the same one twice
		s.Append(PromptItem(prompt, ""))
		s.Append(model.Item{Role: model.Assistant, Text: fmt.Sprint("stored ", n)})
		for _, event := range []proto.Event{&proto.UserEcho{Text: prompt}, &proto.TurnStart{}, &proto.TextDelta{D: "recorded "}, &proto.TextDelta{D: fmt.Sprint(n)}, &proto.TurnEnd{}} {
			if n > 1 {
				s.Record(event)
			}
		}
	}
	s.Close()
	record, _ := os.ReadFile(s.record.path)
	for cut := range len(record) + 1 {
		if err := os.WriteFile(s.record.path, record[:cut], 0o600); err != nil {
			t.Fatal(err)
		}
		s := open(t, store)
		got := shown(s)
		s.Close()
		if strings.ReplaceAll(got, "recorded", "stored") != "prompt 0|stored 0|prompt 0|stored 1|prompt 1|stored 2|prompt 1|stored 3" || (cut == len(record) && strings.Count(got, "recorded") != 2) {
			t.Fatalf("record cut at %d: %s", cut, got)
		}
	}
}

func TestOneWriter(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	late, _ := store.Open("s", "")
	first := open(t, store)
	var held *HeldError
	if _, err := store.Open("s", ""); !errors.As(err, &held) || held.PID != int64(os.Getpid()) || late.Claim() == nil {
		t.Errorf("a second writer: %v", err)
	}
	first.Close()
	open(t, store).Close()
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	if err := os.WriteFile(store.path("s"), []byte(`{"t":"meta","v":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open("s", ""); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Error(err)
	}
}

func TestNewestUsesTheOldWindowsIndex(t *testing.T) {
	store := Store{Dir: t.TempDir(), Index: t.TempDir() + "/no0b.sessions"}
	for path, text := range map[string]string{store.path("a"): "", store.path("b"): "", store.path("c"): "", store.Index: "# note\r\na ctx=1/2 /my project\r\nc /other\r\n"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for project, want := range map[string]string{"/my project": "a", "/other": "c", "/new": "b"} {
		if id, err := store.Newest(project); id != want || err != nil {
			t.Errorf("%s: %q, %v", project, id, err)
		}
	}
}

func TestASessionOfNoobCLIJoinsTheProjectWhereItGoesOn(t *testing.T) {
	store := Store{Dir: t.TempDir(), Index: t.TempDir() + "/noob/no0b.sessions"}
	own, _ := store.Open("own", "/project")
	if err := errors.Join(own.Claim(), os.WriteFile(store.path("s"), []byte(`{"t":"meta","v":1}`+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	answer(own, "earlier", "")
	own.Close()
	s := open(t, store)
	answer(s, "later", "")
	s.Close()
	if id, err := store.Newest("/project"); id != "s" || err != nil {
		t.Errorf("%q, %v", id, err)
	}
}

func TestHistoryThatBeginsWithAResetIsReplayed(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := open(t, store)
	s.Reset([]model.Item{PromptItem("one", ""), {Role: model.Assistant, Text: "kept"}})
	answer(s, "two", "2")
	s.Close()
	s = open(t, store)
	defer s.Close()
	if got := shown(s); got != "one|kept|two|recorded 2" {
		t.Error(got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"t":"item","item":{"role":"assistant","calls":[{"id":"a"}]}}` + "\n" + `{"t":"reset","items":[{"role":"tool","id":"a"},{"role":"user","text":"x"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s := &Session{}
		if s.load(strings.NewReader(text), true) != nil {
			return
		}
		rebuild(s, 1, false)
		open := 0
		for _, it := range s.Items {
			switch {
			case it.Role == model.Tool:
				open--
			case open == 0:
				open = len(it.Calls)
			default:
				t.Fatalf("a call is unanswered in %+v", s.Items)
			}
		}
		if open != 0 {
			t.Fatalf("calls and results differ in %+v", s.Items)
		}
	})
}

func answer(s *Session, prompt, text string) {
	s.Append(PromptItem(prompt, ""))
	s.Append(model.Item{Role: model.Assistant, Text: "stored " + text})
	for _, event := range []proto.Event{&proto.UserEcho{Text: prompt}, &proto.TurnStart{}, &proto.TextDelta{D: "recorded " + text}, &proto.TurnEnd{}} {
		s.Record(event)
	}
}

func TestAPromptSentAgainAfterACrashKeepsBothTurns(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := open(t, store)
	answer(s, "go on", "1")
	s.Record(&proto.UserEcho{Text: "go on"})
	s.Append(PromptItem("go on", ""))
	s.Append(model.Item{Role: model.Assistant, Text: "stored 2"})
	s.closeFiles() // as a crash would
	s = open(t, store)
	defer s.Close()
	answer(s, "go on", "3")
	if got := shown(s); got != "go on|recorded 1|go on|stored 2|go on|recorded 3" {
		t.Error(got)
	}
}

func TestCompactedItemsLeaveMemoryButNotABranchOrAReplay(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := open(t, store)
	long := strings.Repeat("x", 10_000)
	first := []model.Item{
		PromptItem("one", ""),
		{Role: model.Assistant, Reasoning: long, Calls: []model.Call{{ID: "a", Name: "write", Args: `{"content":"` + long + `","path":"p"}`}}},
		{Role: model.Tool, CallID: "a", Text: long},
	}
	for _, it := range first {
		s.Append(it)
	}
	answer(s, "two", "2")
	s.Reset([]model.Item{{Role: model.User, Text: "[conversation summary]"}})
	answer(s, "three", "3")
	live := s.History()
	s.Close()
	s = open(t, store)
	defer s.Close()
	if text := fmt.Sprint(live); len(text) > 1000 || !strings.Contains(text, `{"path":"p"}`) || !reflect.DeepEqual(live, s.History()) {
		t.Errorf("in memory: %.1000s\nresumed: %.1000v", text, fmt.Sprint(s.History()))
	}
	for prompts, want := range [][]model.Item{nil, first, s.Items[:1]} {
		branch, err := store.Branch(s, prompts)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(branch.Items, want) || len(branch.Prompts()) != prompts {
			t.Errorf("a branch of %d prompts has %.1000s", prompts, fmt.Sprint(branch.Items))
		}
		if prompts == 2 {
			if got := shown(branch); !strings.HasPrefix(got, "one|"+long) || !strings.HasSuffix(got, "|two|recorded 2") {
				t.Errorf("its replay is %s", strings.ReplaceAll(got, long, "LONG"))
			}
		}
		branch.Close()
	}
}

func TestAReplayOfTheEndKeepsTheTotalsAndThePlan(t *testing.T) {
	s := open(t, Store{Dir: t.TempDir()})
	defer s.Close()
	for n := range 5 {
		answer(s, fmt.Sprint("prompt ", n), strings.Repeat("x", 1000))
		s.Record(&proto.Usage{Usage: proto.Tokens{Prompt: 100, CachedPrompt: 60, Warmed: 5, Completion: 7, Cost: new(proto.Number(0.25))}})
		if n < 2 {
			s.Record(&proto.PlanState{Steps: []proto.Step{{Content: fmt.Sprint("step ", n)}}})
		}
	}
	var whole view.State
	s.Replay(whole.Apply, 0)
	for limit, skipped := range map[int64]int{1: 4, 2000: 3, 1 << 20: 0} {
		var end view.State
		s.Replay(end.Apply, limit)
		if end.Session.Skipped != skipped || len(end.Items) != 2*(5-skipped) || end.Totals != whole.Totals || whole.Totals.Cost != 1.25 || end.Plan[0].Content != "step 1" {
			t.Errorf("within %d bytes: %d skipped, %d items, %+v, %+v", limit, end.Session.Skipped, len(end.Items), end.Totals, end.Plan)
		}
	}
}

func TestALongTranscriptKeepsItsOrder(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	s := open(t, store)
	for n := range 50 {
		s.Append(PromptItem(fmt.Sprint(n), strings.Repeat("x", n*4000)))
	}
	s.Close()
	again := open(t, store)
	defer again.Close()
	if !reflect.DeepEqual(again.Items, s.Items) {
		t.Errorf("came back as %q", again.Prompts())
	}
}
