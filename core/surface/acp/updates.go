package acp

import (
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"noob/core/surface/oneway"
	"noob/core/textfile"
	"noob/proto"
)

const reqCommands = "commands"

// features are what an editor can show beyond the conversation.
type features struct{ notices, terminals bool }

// A translator turns events into session updates.
type translator struct {
	shows     features
	project   string
	mode      string
	replaying bool
	stream    oneway.Stream

	calls    map[string]*call // those that have not ended, by noob's id
	newest   *call            // while nothing has followed its start
	question *call            // the card of an open ask that belongs to no call
	count    int

	pending []any           // updates, ready to encode
	run     strings.Builder // neighbouring deltas, joined
	thought bool            // the run is of reasoning
}

func (t *translator) add(update any) {
	t.endRun()
	t.pending = append(t.pending, update)
}

func (t *translator) say(piece string, thought bool) {
	if piece != "" && thought != t.thought {
		t.endRun()
		t.thought = thought
	}
	t.run.WriteString(piece)
}

func (t *translator) endRun() {
	update := "agent_message_chunk"
	if t.thought {
		update = "agent_thought_chunk"
	}
	if t.run.Len() > 0 {
		t.pending = append(t.pending, newChunk(update, t.run.String()))
		t.run.Reset()
	}
}

// take returns the updates so far.
func (t *translator) take() []any {
	t.endRun()
	for _, c := range t.calls {
		t.showProgress(c)
	}
	updates := t.pending
	t.pending = nil
	return updates
}

func (t *translator) see(event proto.Event) {
	reasoning, text := t.stream.Next(event)
	t.say(reasoning, true)
	t.say(text, false)
	t.seeCall(event)
	switch e := event.(type) {
	case *proto.SessionStart:
		t.project, t.mode, t.replaying = e.Workspace, e.Mode, e.Resumed
	case *proto.ReplayEnd:
		t.replaying = false
	case *proto.SessionState:
		if e.Mode != t.mode {
			t.mode = e.Mode
			t.add(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(e.Mode)}})
			t.add(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: modeOptions(e.Mode)}})
		}
	case *proto.TurnStart:
		if e.Turn == 1 {
			t.add(object{"sessionUpdate": "session_info_update", "title": textfile.OneLine(e.Prompt, 80)})
		}
	case *proto.UserEcho:
		t.add(newChunk("user_message_chunk", e.Text))
	case *proto.PlanState:
		entries := make([]sdk.PlanEntry, len(e.Steps))
		for i, step := range e.Steps {
			entries[i] = sdk.PlanEntry{Content: step.Content, Status: sdk.PlanEntryStatus(step.Status), Priority: sdk.PlanEntryPriorityMedium}
		}
		t.add(sdk.UpdatePlan(entries...))
	case *proto.Metrics:
		if at := slices.IndexFunc(e.Samples, func(s proto.Sample) bool { return s.Key == "used" }); e.Group == "context" && at >= 0 {
			t.add(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Used: int64(e.Samples[at].Value), Size: int64(e.Samples[at].Max)}})
		}
	case *proto.Note:
		t.note(e.Line, e.Diff)
	case *proto.Error:
		t.note(e.Line, false)
	case *proto.RequestRetry:
		if t.shows.notices && !t.replaying {
			t.add(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{Severity: sdk.NoticeSeverityWarning, Title: e.Reason + "; trying again"}})
		} else if !t.replaying {
			t.say("\n\n"+e.Reason+"; trying again\n\n", true)
		}
	case *proto.Reply:
		if e.Req == reqCommands {
			t.offerCommands(e.Result)
		}
	}
}

// note shows noob's own words. Editors render Markdown, which would fold a table's columns.
func (t *translator) note(text string, isDiff bool) {
	language := ""
	if isDiff {
		language = "diff"
	}
	t.say("\n\n"+fence(language, text)+"\n\n", false)
}

func (t *translator) offerCommands(result json.RawMessage) {
	var list proto.SlashCommands
	_ = json.Unmarshal(result, &list) // the host wrote it
	var offered []sdk.AvailableCommand
	for _, c := range list.Commands {
		if slices.Contains(editorsOwn, c.Name) {
			continue
		}
		command := sdk.AvailableCommand{Name: c.Name[1:], Description: c.Summary}
		if c.Args != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.Args}}
		}
		offered = append(offered, command)
	}
	t.add(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

func modeState(current string) *sdk.SessionModeState {
	return &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(current), AvailableModes: []sdk.SessionMode{
		{Id: proto.ModeBuild, Name: "Build", Description: new("Change files and run commands")},
		{Id: proto.ModePlan, Name: "Plan", Description: new("Look and plan, but change nothing")},
	}}
}

const modeOption = "mode"

// modeOptions offers the modes again, in the form that newer editors prefer.
func modeOptions(current string) []sdk.SessionConfigOption {
	var choices sdk.SessionConfigSelectOptionsUngrouped
	for _, mode := range modeState(current).AvailableModes {
		choices = append(choices, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(mode.Id), Name: mode.Name, Description: mode.Description})
	}
	option := sdk.NewSessionConfigOptionSelect(sdk.SessionConfigValueId(current), sdk.SessionConfigSelectOptions{Ungrouped: &choices})
	option.Select.Id, option.Select.Name, option.Select.Category = modeOption, "Mode", new(sdk.SessionConfigOptionCategoryMode)
	return []sdk.SessionConfigOption{option}
}
