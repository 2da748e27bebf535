package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"noob/core/textfile"
	"noob/proto"
)

// A call is a tool call as the editor's card shows it.
type call struct {
	id          sdk.ToolCallId
	name, brief string
	args        struct{ Path, Old, New, Content, Prompt, Cmd string }
	agent       string // the sub-agent that it waits for
	diffs       []object
	locations   []sdk.ToolCallLocation
	tail        []string // of what it has printed
	unseen      []string // the lines since the last update
	inTerminal  bool
}

const tailLines = 40

func kindOf(tool string) sdk.ToolKind {
	switch tool {
	case "read":
		return sdk.ToolKindRead
	case "write", "edit":
		return sdk.ToolKindEdit
	case "bash":
		return sdk.ToolKindExecute
	case "grep", "glob", "ls":
		return sdk.ToolKindSearch
	case "plan", "context":
		return sdk.ToolKindThink
	case "websearch":
		return sdk.ToolKindFetch
	}
	return sdk.ToolKindOther
}

// newCall numbers the cards itself, since some servers give every reply's first call the same id.
func (t *translator) newCall() *call {
	t.count++
	return &call{id: sdk.ToolCallId(fmt.Sprint("call-", t.count))}
}

func (t *translator) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.project, path)
}

func (t *translator) seeCall(event proto.Event) {
	switch e := event.(type) {
	case *proto.ToolStart:
		t.start(e)
	case *proto.ToolProgress:
		if c := t.calls[e.CallID]; c != nil {
			t.print(c, e.Line)
		}
	case *proto.AgentSpawn:
		for _, c := range t.calls {
			if c.agent == "" && c.name == "subagent" && strings.TrimSpace(c.args.Prompt) == strings.TrimSpace(e.Prompt) {
				c.agent = e.AgentID
				break
			}
		}
	case *proto.AgentOutput:
		for _, c := range t.calls {
			if c.agent == e.AgentID {
				t.print(c, e.Line)
			}
		}
	case *proto.FileEdit:
		if c := t.calls[e.CallID]; c != nil {
			path := t.abs(e.Path)
			change := diff(path, e.Before, e.After)
			if c.name == "write" && e.Before == "" && strings.TrimSuffix(textfile.LF(c.args.Content), "\n") == e.After {
				change["oldText"], change["newText"] = nil, c.args.Content // a new file
			}
			c.diffs, c.locations = append(c.diffs, change), append(c.locations, sdk.ToolCallLocation{Path: path, Line: new(int64(e.Span.Start))})
		}
	case *proto.ToolEnd:
		t.end(e)
	case *proto.AskEnd:
		if c := t.question; c != nil {
			t.add(&card{Update: cardChange, ID: c.id, Status: statusOf(e.Yes)})
		} else if c := t.newest; c != nil && e.Yes {
			resumed := &card{Update: cardChange, ID: c.id, Status: sdk.ToolCallStatusInProgress}
			if c.inTerminal { // the question took its place
				resumed.Content = c.terminalContent()
			}
			t.add(resumed)
		}
		t.question, t.newest = nil, nil
	}
}

func (t *translator) print(c *call, line string) {
	c.tail, c.unseen, t.newest = append(c.tail[max(len(c.tail)-tailLines+1, 0):], line), append(c.unseen, line), nil
}

func statusOf(succeeded bool) sdk.ToolCallStatus {
	if succeeded {
		return sdk.ToolCallStatusCompleted
	}
	return sdk.ToolCallStatusFailed
}

func (t *translator) start(e *proto.ToolStart) {
	c := t.newCall()
	c.name, c.brief, t.calls[e.CallID], t.newest = e.Name, e.Brief, c, c
	_ = json.Unmarshal(e.Args, &c.args) // what is mistyped is left out, and the tool refuses it
	first := &card{Update: cardStart, ID: c.id, Title: strings.TrimSpace(e.Name + " " + e.Brief), Kind: kindOf(e.Name), Status: sdk.ToolCallStatusInProgress, RawInput: e.Args}
	if first.Kind == sdk.ToolKindExecute {
		if first.Title = cmp.Or(c.args.Cmd, e.Brief, e.Name); t.shows.terminals {
			c.openTerminal(first, t.project)
		}
	} else if c.args.Path != "" && first.Kind != sdk.ToolKindSearch {
		first.Locations = []sdk.ToolCallLocation{{Path: t.abs(c.args.Path)}}
	}
	t.add(first)
}

func (t *translator) end(e *proto.ToolEnd) {
	c := t.calls[e.CallID]
	if t.newest = nil; c == nil {
		return
	}
	if delete(t.calls, e.CallID); c.inTerminal {
		t.showProgress(c)
		t.add(c.closeTerminal(e))
		return
	}
	content := c.diffs
	if content == nil {
		content = verbatim(cmp.Or(e.Output, e.Summary))
	}
	t.add(&card{Update: cardChange, ID: c.id, Status: statusOf(e.Error == nil), Content: content, Locations: c.locations})
}

func (t *translator) showProgress(c *call) {
	switch {
	case c.unseen == nil:
	case c.inTerminal:
		t.add(c.typeOut(strings.Join(c.unseen, "\n") + "\n"))
	default:
		t.add(&card{Update: cardChange, ID: c.id, Content: verbatim(strings.Join(c.tail, "\n"))})
	}
	c.unseen = nil
}

// subject returns what a request for permission is about: the call that has
// just started if the question names it, and otherwise a card of its own.
func (t *translator) subject(ask *proto.Ask) (update sdk.ToolCallUpdate) {
	about := card{Status: sdk.ToolCallStatusPending, Content: verbatim(ask.Question)}
	c := t.newest
	if c == nil || !c.isNamedIn(ask.Question) {
		c = t.newCall()
		t.question = c
		about.Title, _, _ = strings.Cut(ask.Question, "\n")
		t.add(&card{Update: cardStart, ID: c.id, Title: about.Title, Kind: sdk.ToolKindOther, Status: sdk.ToolCallStatusPending})
	}
	if about.ID = c.id; kindOf(c.name) == sdk.ToolKindEdit {
		about.Content = append(about.Content, diff(t.abs(c.args.Path), c.args.Old, c.args.New+c.args.Content))
	}
	text, _ := json.Marshal(about)
	_ = json.Unmarshal(text, &update) // it has the same fields
	return update
}

func (c *call) isNamedIn(question string) bool {
	first, rest, _ := strings.Cut(question, "\n")
	return first == "Allow "+c.name+"?" || (rest != "" && textfile.OneLine(rest, 120) == c.brief) || (c.args.Path != "" && strings.Contains(first, c.args.Path))
}
