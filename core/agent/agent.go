// Package agent is the loop: ask the model, record, run its calls, record, repeat.
package agent

import (
	"context"
	"fmt"
	"sync"

	"noob/core/config"
	"noob/core/model"
	"noob/core/session"
	"noob/core/tool"
	"noob/proto"
)

// A Host is what the loop needs from the conversation around it.
type Host interface {
	Emit(proto.Event)
	Ask(ctx context.Context, question string) bool
	Settings() *config.Settings
	Endpoint(ctx context.Context) (model.Endpoint, error)
	Window() int
	// Change runs a call that may alter the project.
	Change(ctx context.Context, call *tool.Call, run func())
}

// An Agent serves one session, one turn at a time. Only Meter may be used meanwhile.
type Agent struct {
	Meter Meter

	// SubAgent has it give up rather than ask, and take Rounds in place of the setting.
	SubAgent bool
	Rounds   int // for its whole life; 0 is unlimited
	// Admit, when set, may hold each request back.
	Admit func(context.Context) (leave func(), err error)

	host      Host
	client    *model.Client
	session   *session.Session
	tools     *tool.Set
	loops     loopGuard
	rounds    int
	earlyRuns sync.WaitGroup
	handsBack func(model.Reply) bool // when set and true, the client runs the reply's calls

	cache       cacheState
	miss        string // the explanation that is due for the last request
	rewritten   bool   // the history has been, since the last request
	compactedTo int    // tokens in use after the last attempt

	// A warm-up can start from any goroutine while the agent is not working.
	mu         sync.Mutex
	working    bool
	transcript *model.Transcript
	warming    *warmUp
	warm       string // the server and model that have been sent the transcript as it is
}

// New carries on a session, whose Prefix must be set.
func New(host Host, client *model.Client, s *session.Session, tools *tool.Set) *Agent {
	a := &Agent{host: host, client: client, session: s, tools: tools}
	a.load()
	tools.Planning.Store(inPlanMode(s.History()))
	return a
}

func (a *Agent) load() {
	s := a.session
	a.transcript = model.NewTranscript(*s.Prefix)
	a.Meter.start(*s.Prefix)
	for i, it := range s.Items {
		a.transcript.Append(it)
		if a.Meter.add(it); i+1 == s.Measured.Items {
			a.Meter.calibrate(s.Measured.Tokens)
		}
	}
}

// SetPrefix replaces the system prompt and the tools, at the price of the server's cache.
func (a *Agent) SetPrefix(prefix model.Prefix) {
	a.session.SetPrefix(prefix)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.warming != nil {
		a.warming.cancel()
	}
	a.warm, a.cache.tokens = "", 0
	a.load()
}

// Append adds an item to the conversation, and saves it.
func (a *Agent) Append(it model.Item) {
	a.session.Append(it)
	a.Meter.add(it)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.transcript.Append(it)
	a.warm = ""
}

// Tell leaves the model a note from the program.
func (a *Agent) Tell(text string) {
	a.Append(model.Item{Role: model.User, Text: session.Note + " " + text})
}

// So many failed calls in a row usually mean that the model is lost.
const failureLimit = 8

// Answer works on the newest message until the model has nothing more to do.
// However it ends, every call has its result.
func (a *Agent) Answer(ctx context.Context) error {
	defer a.work()()
	err := a.loop(ctx)
	if err != nil && ctx.Err() != nil {
		a.Append(model.Item{Role: model.User, Text: session.Interrupted})
		return ctx.Err()
	}
	return err
}

func (a *Agent) loop(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer a.earlyRuns.Wait() // for those that no reply took up
	defer stop()
	failures, nudges := 0, 0
	a.loops = loopGuard{}
	for round := 1; ; round++ {
		settings := a.host.Settings()
		leave, err := a.beginRound(ctx, round, settings)
		if err != nil {
			return err
		}
		early := &earlyCalls{tools: a.tools, runs: &a.earlyRuns, started: map[model.Call]chan outcome{}}
		reply, err := a.request(ctx, purpose{firstOfTurn: round == 1, onCall: func(index int, call model.Call) { early.offer(ctx, index, call) }})
		leave()
		if err != nil {
			return err
		}
		if len(reply.Item.Calls) == 0 {
			if again, err := a.afterText(reply, settings, round, nudges); !again {
				return err
			}
			nudges++
			continue
		}
		if nudges = 0; a.handsBack != nil && a.handsBack(reply) {
			return nil
		}
		waits := ctx.Err() == nil
		for _, result := range a.runCalls(ctx, reply, early, settings.Mend) {
			if failures++; result.Failure == nil {
				failures = 0
			}
			waits = waits && result.EndsTurn
		}
		if a.loops.stuck != nil || waits {
			return a.loops.stuck
		}
		if failures >= failureLimit && ctx.Err() == nil {
			if a.SubAgent || !a.host.Ask(ctx, fmt.Sprintf("The last %d tool calls all failed. Let the model keep trying?", failures)) {
				return fmt.Errorf("stopped after %d failed tool calls in a row; send a message to go on", failures)
			}
			failures = 0
		}
	}
}

func (a *Agent) beginRound(ctx context.Context, round int, settings *config.Settings) (leave func(), err error) {
	switch {
	case !a.SubAgent && settings.MaxRounds > 0 && round > settings.MaxRounds:
		return nil, fmt.Errorf("stopped after %d rounds, the limit in NOOB_MAX_ROUNDS; send a message to go on", settings.MaxRounds)
	case a.Rounds > 0 && a.rounds == a.Rounds:
		return nil, fmt.Errorf("stopped after %d rounds, its limit", a.Rounds)
	case a.Rounds > 1 && a.rounds == a.Rounds-1:
		a.Append(model.Item{Role: model.User, Text: "[budget] This is your last reply. Call no tool: report what you have."})
	}
	if a.rounds++; a.Admit == nil {
		return func() {}, nil
	}
	return a.Admit(ctx)
}

// RoundsTaken counts the replies asked for so far.
func (a *Agent) RoundsTaken() int { return a.rounds }

// Fill reports the tokens used, the window's size and the point of compaction.
func (a *Agent) Fill() (used, window, compactAt int) {
	used, _ = a.Meter.Fill()
	window = a.host.Window()
	return used, window, CompactAt(window)
}
