package proto

import "encoding/json"

// Capabilities that a core lists in SessionStart.
const (
	CapReq      = "req"      // replies to req, and runs and lists slash commands
	CapQueue    = "queue"    // sends QueueState and TurnStart.Prompt; takes PromptRetract
	CapPlan     = "plan"     // sends PlanState
	CapFiles    = "files"    // takes FileRead, FileWatch, FileSearch and attachments
	CapUndo     = "undo"     // sends UndoState; has /diff, /undo, /redo and /rewind
	CapFolders  = "folders"  // takes FolderList, SessionNew, SessionList and SessionOpen
	CapModels   = "models"   // sends ModelOffer and ModelProgress; takes ModelConnect; has /model
	CapSettings = "settings" // takes ConfigList, and the other commands of the settings pages
	CapAgents   = "agents"   // takes AgentCancel and DraftState
)

// The modes of a session.
const (
	ModeBuild = "build"
	ModePlan  = "plan" // the model can change nothing
)

// Setup is what a status line shows of a session.
type Setup struct {
	Model    string `json:"model"`
	Endpoint string `json:"endpoint,omitempty"` // absent until one is set or found
	Sandbox  string `json:"sandbox,omitempty"`  // the confinement really in force
	Network  string `json:"network,omitempty"`  // the network mode really in force
	Mode     string `json:"mode,omitempty"`
}

// SessionStart opens a session. A client drops all it showed of the one before.
type SessionStart struct {
	EventHead
	ID        string `json:"id"`
	Workspace string `json:"workspace"` // empty while no project is open
	Resumed   bool   `json:"resumed"`
	Setup
	Harness      string   `json:"harness,omitempty"`
	Harnesses    []string `json:"harnesses,omitempty"` // those that SessionNew can name
	Capabilities []string `json:"capabilities,omitempty"`
	PID          int      `json:"pid,omitempty"` // of the core, for serve --take-over
}

// SessionState replaces the Setup given at the start.
type SessionState struct {
	EventHead
	Setup
}

// SessionEnd closes a session.
type SessionEnd struct {
	EventHead
	ID string `json:"id"`
}

// ReplaySkip stands for the early turns, in a replay of only a session's end.
type ReplaySkip struct {
	EventHead
	Turns int    `json:"turns"`
	Usage Tokens `json:"usage"` // the sum of theirs
}

// ReplayEnd follows the last replayed frame of a resumed session.
type ReplayEnd struct{ EventHead }

// TurnStart opens a turn.
type TurnStart struct {
	EventHead
	Turn   int      `json:"turn"`
	Prompt string   `json:"prompt,omitempty"`
	Files  []string `json:"files,omitempty"` // attached to the prompt
}

// TurnEnd closes a turn.
type TurnEnd struct {
	EventHead
	Turn        int  `json:"turn"`
	Interrupted bool `json:"interrupted,omitempty"`
}

// UserEcho is a prompt in a replay.
type UserEcho struct {
	EventHead
	Text string `json:"text"`
}

// TextDelta is the next piece of the answer.
type TextDelta struct {
	EventHead
	D string `json:"d"`
}

// ReasoningDelta is the next piece of the model's reasoning.
type ReasoningDelta struct {
	EventHead
	D string `json:"d"`
}

// RequestRetry says that a request failed and is sent again after a wait.
type RequestRetry struct {
	EventHead
	Attempt int    `json:"attempt"` // the one that failed, from 1
	WaitMS  int64  `json:"wait_ms"`
	Reason  string `json:"reason"`
}

// TextRetract withdraws the text and reasoning of the reply that is arriving:
// all since the last TurnStart, ToolEnd or Mend. What replaces them follows.
type TextRetract struct{ EventHead }

// Kinds of Mend.
const (
	MendLeakedCall = "leaked_call"
	MendThinking   = "thinking"
	MendJSON       = "json"
	MendToolName   = "tool_name"
	MendArgument   = "argument"
	MendEmptyReply = "empty_reply"
	MendGarbled    = "garbled_call"
	MendStalled    = "stalled"
	MendLoop       = "loop"
	MendRequest    = "request"
)

// Mend says that a slip of the model or its server was put right.
type Mend struct {
	EventHead
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

// ModelOffer says that there is no server to talk to, and what could run on
// the core's machine. It stands until the Setup has an endpoint.
type ModelOffer struct {
	EventHead
	Source  string `json:"source,omitempty"`  // the recommended model; absent when none fits
	Bytes   int64  `json:"bytes,omitempty"`   // roughly, to download
	Memory  string `json:"memory"`            // what the choice rests on
	Problem string `json:"problem,omitempty"` // why no model can be started here
}

// ModelProgress reports on a model that is being fetched or loaded. An empty Label ends it.
type ModelProgress struct {
	EventHead
	Label string `json:"label"`
	Done  int64  `json:"done,omitempty"` // bytes
	Total int64  `json:"total,omitempty"`
}

// Prefill says how far the server has read a prompt, in tokens. It also comes between turns, from a warm-up.
type Prefill struct {
	EventHead
	Total  int    `json:"total"`
	Cached int    `json:"cached"`
	Done   int    `json:"done"` // the cached ones included
	MS     Number `json:"ms"`
}

// Running reports whether there is more to read.
func (p *Prefill) Running() bool { return p.Cached <= p.Done && p.Done < p.Total }

// Fraction is the part of the work that is done, from 0 to 1.
func (p *Prefill) Fraction() float64 {
	return float64(p.Done-p.Cached) / float64(max(p.Total-p.Cached, 1))
}

// Rate is in tokens a second, or 0 when unknown.
func (p *Prefill) Rate() float64 { return Rate(p.Done-p.Cached, p.MS) }

// ToolStart announces a call before any call of its reply runs.
type ToolStart struct {
	EventHead
	CallID string          `json:"call_id"`
	Name   string          `json:"name"`
	Brief  string          `json:"brief"`
	Args   json.RawMessage `json:"args"`
	Waits  bool            `json:"waits,omitempty"` // it, and so every later call, runs only once the earlier calls have ended
}

// ToolProgress is one line of a running command's output.
type ToolProgress struct {
	EventHead
	CallID string `json:"call_id"`
	Line   string `json:"line"`
}

// ToolEnd closes a call.
type ToolEnd struct {
	EventHead
	CallID     string   `json:"call_id"`
	Summary    string   `json:"summary"`
	ElapsedMS  int64    `json:"elapsed_ms"` // running time, without the wait for earlier calls
	Error      *Failure `json:"error,omitempty"`
	Output     string   `json:"output,omitempty"`     // what the model was shown
	Overlapped bool     `json:"overlapped,omitempty"` // it ran together with a neighbour
}

// FileOpen says that a file entered the model's context.
type FileOpen struct {
	EventHead
	Path   string `json:"path"`
	Lines  int    `json:"lines"`
	CallID string `json:"call_id,omitempty"`
}

// FileClose says that a file left the model's context.
type FileClose struct {
	EventHead
	Path   string `json:"path"`
	CallID string `json:"call_id,omitempty"`
}

// FileSpan marks the lines of a file that a call looked at.
type FileSpan struct {
	EventHead
	Path   string `json:"path"`
	Span   Span   `json:"span"`
	CallID string `json:"call_id,omitempty"`
}

// FileEdit holds the lines between the unchanged head and tail of a changed file.
type FileEdit struct {
	EventHead
	Path   string `json:"path"`
	Span   Span   `json:"span"` // in the new text; a pure deletion has End = Start-1
	Before string `json:"before"`
	After  string `json:"after"`
	CallID string `json:"call_id,omitempty"`
}

// FileChanged says that a file changed on disk other than by a file tool.
type FileChanged struct {
	EventHead
	Path    string `json:"path"`
	Removed bool   `json:"removed,omitempty"`
	CallID  string `json:"call_id,omitempty"` // the command that was running, if any
}

// AgentSpawn announces a sub-agent.
type AgentSpawn struct {
	EventHead
	AgentID string `json:"agent_id"`
	Prompt  string `json:"prompt"`
	Tools   string `json:"tools"`
}

// AgentOutput is one line of a sub-agent's progress.
type AgentOutput struct {
	EventHead
	AgentID string `json:"agent_id"`
	Line    string `json:"line"`
}

// AgentState is a sub-agent's new state.
type AgentState struct {
	EventHead
	AgentID string   `json:"agent_id"`
	State   JobState `json:"state"`
	Detail  string   `json:"detail,omitempty"`
}

// AgentEvent wraps one whole event of a sub-agent's own conversation.
type AgentEvent struct {
	EventHead
	AgentID string          `json:"agent_id"`
	Event   json.RawMessage `json:"event"`
}

// Inner returns the wrapped event, or nil for what a Reader would skip.
func (e *AgentEvent) Inner() Event {
	frame, _ := Decode(e.Event)
	inner, _ := frame.(Event)
	return inner
}

// Usage reports what one request cost.
type Usage struct {
	EventHead
	Usage Tokens `json:"usage"`
}

// Metrics is a set of gauges.
type Metrics struct {
	EventHead
	Group   string   `json:"group"`
	AtMS    int64    `json:"at_ms"` // since the process started
	Samples []Sample `json:"samples"`
}

// ContextParts says what fills the context window.
type ContextParts struct {
	EventHead
	Parts []Part `json:"parts"`
}

// PlanState replaces the plan.
type PlanState struct {
	EventHead
	Steps []Step `json:"steps"`
}

// QueueState lists the prompts that wait for the running turn.
type QueueState struct {
	EventHead
	Prompts []Queued `json:"prompts"`
}

// UndoState names the files that /undo and /redo would change.
type UndoState struct {
	EventHead
	Undo []string `json:"undo"` // by the newest turn that is not undone
	Redo []string `json:"redo"`
	Each []string `json:"each"` // every file that /undo PATH can take back
}

// Ask is a yes-or-no question that holds up the turn.
type Ask struct {
	EventHead
	AskID    int    `json:"ask_id"`
	Question string `json:"question"`
}

// AskEnd says how an ask was settled.
type AskEnd struct {
	EventHead
	AskID int  `json:"ask_id"`
	Yes   bool `json:"yes"`
}

// Error is a failure for the user to read.
type Error struct {
	EventHead
	Line string `json:"line"`
}

// Note is plain text for the user, such as a slash command's output.
type Note struct {
	EventHead
	Line string `json:"line"`
	Diff bool   `json:"diff,omitempty"` // it is a unified diff
}

// SkillList names the installed skills.
type SkillList struct {
	EventHead
	Names []string `json:"names"`
}

// MCPList names the configured MCP servers.
type MCPList struct {
	EventHead
	Names []string `json:"names"`
}

// MCPState reports one MCP server's connection.
type MCPState struct {
	EventHead
	Name      string   `json:"name"`
	Connected bool     `json:"connected"`
	Tools     []string `json:"tools,omitempty"`
}

// Reply answers the command that carried Req.
type Reply struct {
	EventHead
	Req    string          `json:"req"`
	Error  *Failure        `json:"error,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}
