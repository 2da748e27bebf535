// Package proto defines the frames that the core and its clients exchange,
// and their encoding as one JSON object per line.
//
// Frames are passed as pointers and are not changed once sent.
package proto

import "reflect"

// Version is the newest protocol version this package reads and writes.
const Version = 4

// A Frame is a pointer to one of this package's event or command structs.
type Frame interface{ frame() }

// An Event is a frame that the core sends.
type Event interface {
	Frame
	Head() *EventHead
}

// A Command is a frame that a client sends.
type Command interface {
	Frame
	Head() *CommandHead
}

// EventHead holds the fields that any event may carry.
type EventHead struct {
	TS  int64  `json:"ts,omitempty"`  // Unix milliseconds; deltas have none
	Src string `json:"src,omitempty"` // the writer, in an emit log
}

func (*EventHead) frame() {}

// Head returns the shared fields.
func (h *EventHead) Head() *EventHead { return h }

// CommandHead holds the fields that any command may carry.
type CommandHead struct {
	Req string `json:"req,omitempty"` // asks for exactly one Reply
}

func (*CommandHead) frame() {}

// Head returns the shared fields.
func (h *CommandHead) Head() *CommandHead { return h }

// Unknown stands for a frame of a type or version that this package does not
// know. A Reader yields one only when it carries a req, which is owed a reply.
type Unknown struct {
	CommandHead
	Type string `json:"-"`
}

type frameType struct {
	name    string
	since   int // the version that introduced it, which is also its stamp
	example Frame
}

var frameTypes = []frameType{
	{"session.start", 3, &SessionStart{}},
	{"session.end", 3, &SessionEnd{}},
	{"turn.start", 3, &TurnStart{}},
	{"turn.end", 3, &TurnEnd{}},
	{"text.delta", 3, &TextDelta{}},
	{"reasoning.delta", 3, &ReasoningDelta{}},
	{"tool.start", 3, &ToolStart{}},
	{"tool.progress", 3, &ToolProgress{}},
	{"tool.end", 3, &ToolEnd{}},
	{"file.open", 3, &FileOpen{}},
	{"file.close", 3, &FileClose{}},
	{"file.span", 3, &FileSpan{}},
	{"file.edit", 3, &FileEdit{}},
	{"agent.spawn", 3, &AgentSpawn{}},
	{"agent.output", 3, &AgentOutput{}},
	{"agent.state", 3, &AgentState{}},
	{"usage", 3, &Usage{}},
	{"metrics", 3, &Metrics{}},
	{"ask", 3, &Ask{}},
	{"user.echo", 3, &UserEcho{}},
	{"error", 3, &Error{}},
	{"note", 3, &Note{}},
	{"skill.list", 3, &SkillList{}},
	{"mcp.list", 3, &MCPList{}},
	{"mcp.state", 3, &MCPState{}},

	{"reply", 4, &Reply{}},
	{"session.state", 4, &SessionState{}},
	{"replay.skip", 4, &ReplaySkip{}},
	{"replay.end", 4, &ReplayEnd{}},
	{"request.retry", 4, &RequestRetry{}},
	{"prefill", 4, &Prefill{}},
	{"queue.state", 4, &QueueState{}},
	{"plan.state", 4, &PlanState{}},
	{"context.parts", 4, &ContextParts{}},
	{"ask.end", 4, &AskEnd{}},
	{"agent.event", 4, &AgentEvent{}},
	{"undo.state", 4, &UndoState{}},
	{"file.changed", 4, &FileChanged{}},
	{"text.retract", 4, &TextRetract{}},
	{"mend", 4, &Mend{}},
	{"model.offer", 4, &ModelOffer{}},
	{"model.progress", 4, &ModelProgress{}},

	{"prompt.submit", 3, &PromptSubmit{}},
	{"prompt.queue", 3, &PromptQueue{}},
	{"turn.cancel", 3, &TurnCancel{}},
	{"ask.answer", 3, &AskAnswer{}},
	{"agent.cancel", 3, &AgentCancel{}},
	{"skill.add", 3, &SkillAdd{}},
	{"skill.remove", 3, &SkillRemove{}},
	{"mcp.add", 3, &MCPAdd{}},
	{"mcp.remove", 3, &MCPRemove{}},
	{"mcp.connect", 3, &MCPConnect{}},
	{"config.set", 3, &ConfigSet{}},
	{"config.unset", 3, &ConfigUnset{}},
	{"session.list", 3, &SessionList{}},
	{"session.open", 3, &SessionOpen{}},

	{"command.run", 4, &CommandRun{}},
	{"command.list", 4, &CommandList{}},
	{"prompt.retract", 4, &PromptRetract{}},
	{"prompt.history", 4, &PromptHistory{}},
	{"draft.state", 4, &DraftState{}},
	{"session.new", 4, &SessionNew{}},
	{"file.read", 4, &FileRead{}},
	{"file.watch", 4, &FileWatch{}},
	{"file.search", 4, &FileSearch{}},
	{"folder.list", 4, &FolderList{}},
	{"model.connect", 4, &ModelConnect{}},
	{"model.list", 4, &ModelList{}},
	{"model.use", 4, &ModelUse{}},
	{"model.test", 4, &ModelTest{}},
	{"config.list", 4, &ConfigList{}},
	{"instructions.read", 4, &InstructionsRead{}},
	{"instructions.write", 4, &InstructionsWrite{}},
	{"session.delete", 4, &SessionDelete{}},
	{"trust.list", 4, &TrustList{}},
	{"trust.revoke", 4, &TrustRevoke{}},
	{"skill.catalog", 4, &SkillCatalog{}},
	{"skill.read", 4, &SkillRead{}},
	{"skill.switch", 4, &SkillSwitch{}},
	{"mcp.catalog", 4, &MCPCatalog{}},
	{"mcp.switch", 4, &MCPSwitch{}},
	{"mcp.test", 4, &MCPTest{}},
}

var typeByName, typeByStruct = indexFrameTypes()

func indexFrameTypes() (map[string]*frameType, map[reflect.Type]*frameType) {
	byName := make(map[string]*frameType, len(frameTypes))
	byStruct := make(map[reflect.Type]*frameType, len(frameTypes))
	for i := range frameTypes {
		t := &frameTypes[i]
		byName[t.name], byStruct[reflect.TypeOf(t.example)] = t, t
	}
	return byName, byStruct
}

func (t *frameType) new() Frame {
	return reflect.New(reflect.TypeOf(t.example).Elem()).Interface().(Frame)
}

// TypeOf returns a frame's name on the wire, such as "tool.start".
func TypeOf(f Frame) string {
	if u, ok := f.(*Unknown); ok {
		return u.Type
	}
	return typeByStruct[reflect.TypeOf(f)].name
}

// Blanks returns one zero frame of every type, events first.
func Blanks() []Frame {
	frames := make([]Frame, len(frameTypes))
	for i := range frameTypes {
		frames[i] = frameTypes[i].new()
	}
	return frames
}
