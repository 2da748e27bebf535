package proto

import (
	"cmp"
	"encoding/json"
	"math"
)

// Kinds of Failure.
const (
	KindNotFound        = "not_found"
	KindDenied          = "denied"
	KindHeld            = "held" // another process has the session
	KindTimeout         = "timeout"
	KindCanceled        = "canceled"
	KindExitStatus      = "exit_status"
	KindInvalidArgument = "invalid_argument"
	KindInternal        = "internal"
	KindError           = "error"
)

// A Failure says why a call or a command failed, and what to try next.
type Failure struct {
	Kind    string `json:"kind"`
	Code    int    `json:"code,omitempty"` // with KindExitStatus
	Message string `json:"message"`
	Detail  string `json:"detail,omitempty"` // the whole tool result
	Remedy  string `json:"remedy,omitempty"`
}

// Fail describes what went wrong and, in remedy, what to do about it.
func Fail(kind, message, remedy string) *Failure {
	return &Failure{Kind: kind, Message: message, Remedy: remedy}
}

// Error joins the cause and the remedy.
func (f *Failure) Error() string {
	if f.Remedy == "" {
		return f.Message
	}
	return f.Message + "; " + f.Remedy
}

// A Span is a range of lines, 1-based and inclusive.
type Span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Kind  string `json:"kind,omitempty"`
	Name  string `json:"name,omitempty"`
}

// JobState is where a sub-agent stands.
type JobState string

// The states of a sub-agent. Any other word on the wire reads as JobUnknown.
const (
	JobQueued   JobState = "queued"
	JobRunning  JobState = "running"
	JobDone     JobState = "done"
	JobFailed   JobState = "failed"
	JobCanceled JobState = "canceled"
	JobUnknown  JobState = "unknown"
)

// Ended reports whether the state is final.
func (s JobState) Ended() bool { return s == JobDone || s == JobFailed || s == JobCanceled }

// Tokens is the cost of one request.
type Tokens struct {
	Prompt       int     `json:"prompt"` // the whole prompt, cached or not
	CachedPrompt int     `json:"cached_prompt"`
	Completion   int     `json:"completion"`
	ContextTotal int     `json:"context_total"`           // the window's size
	CacheUnknown bool    `json:"cache_unknown,omitempty"` // the server does not report cache hits
	Warmed       int     `json:"warmed,omitempty"`        // computed ahead of it, by warm-ups
	Rewritten    bool    `json:"rewritten,omitempty"`     // its history was, so little could be cached
	PrefillMS    Number  `json:"prefill_ms,omitempty"`
	DecodeMS     Number  `json:"decode_ms,omitempty"`
	Cost         *Number `json:"cost,omitempty"` // US dollars, where a price is known
}

// Prefilled is the part of the prompt that the server had to compute.
func (t Tokens) Prefilled() int { return max(t.Prompt-t.CachedPrompt, 0) }

// Plus sums the counts and costs of two. What describes one request alone, such as its window, is left out.
func (t Tokens) Plus(other Tokens) Tokens {
	sum := Tokens{
		Prompt: t.Prompt + other.Prompt, CachedPrompt: t.CachedPrompt + other.CachedPrompt, Completion: t.Completion + other.Completion,
		Warmed: t.Warmed + other.Warmed, CacheUnknown: t.CacheUnknown || other.CacheUnknown, Cost: cmp.Or(t.Cost, other.Cost),
	}
	if t.Cost != nil && other.Cost != nil {
		sum.Cost = new(*t.Cost + *other.Cost)
	}
	return sum
}

// Rate is in tokens a second, or 0 when the time is unknown.
func Rate(tokens int, ms Number) float64 {
	if ms <= 0 {
		return 0
	}
	return float64(tokens) * 1000 / float64(ms)
}

// A Number is written as null when it is NaN or infinite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// A Sample is one gauge of a Metrics frame.
type Sample struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	Value Number `json:"value"`
	Max   Number `json:"max,omitempty"`
	Unit  string `json:"unit,omitempty"`
}

// A Part is one kind of content in the context window.
type Part struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// The statuses of a Step.
const (
	StepPending    = "pending"
	StepInProgress = "in_progress"
	StepCompleted  = "completed"
)

// A Step is one line of the plan.
type Step struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

// Queued is a prompt that waits for its turn.
type Queued struct {
	ID    int      `json:"id"`
	Text  string   `json:"text"`
	Files []string `json:"files,omitempty"`
}
