package host

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"noob/core/config"
	mt "noob/core/model/modeltest"
	"noob/proto"
)

// erraticModel answers at random, as a llama-server with a small window and a few slots.
func erraticModel(t *testing.T) (baseURL string) {
	var requests atomic.Uint64
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/v1/models":
			fmt.Fprint(out, `{"data":[{"id":"erratic","owned_by":"llamacpp"}]}`)
			return
		case "/props":
			fmt.Fprint(out, `{"total_slots":4,"default_generation_settings":{"n_ctx":8192}}`)
			return
		}
		var request struct{ Messages []mt.Message }
		if json.Unmarshal(body, &request) != nil || request.Messages == nil {
			http.NotFound(out, r)
			return
		}
		if calls, results := bytes.Count(body, []byte(`"id":"call_`)), bytes.Count(body, []byte(`"tool_call_id":"call_`)); calls != results {
			t.Errorf("a request has %d calls and %d results", calls, results)
		}
		n := requests.Add(1)
		random := rand.New(rand.NewPCG(n, 0))
		choices := []mt.Call{
			mt.Tool("write", "path", fmt.Sprint(n%3), "content", strings.Repeat(fmt.Sprintln(n), 600)),
			mt.Tool("read", "path", fmt.Sprint(n%3)),
			mt.Tool("ls"),
			mt.Tool("context"),
			mt.Tool("plan", "todos", []proto.Step{{Content: "go", Status: "pending"}}),
			mt.Tool("subagent", "prompt", fmt.Sprint("task ", n)),
			mt.Tool("subagent", "prompt", fmt.Sprint("task ", n), "tools", "read-only"),
		}
		var calls []any
		for i := range random.IntN(4) - 1 {
			call := choices[random.IntN(len(choices))]
			calls = append(calls, map[string]any{"index": i, "id": fmt.Sprint("call_", n, "_", i), "function": map[string]string{"name": call.Name, "arguments": call.Args}})
		}
		delta, _ := json.Marshal(map[string]any{"content": fmt.Sprint("Reply ", n, "."), "tool_calls": calls})
		fmt.Fprintf(out, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":2}}`+"\n\ndata: [DONE]\n\n", delta, len(body)/4)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func randomCommand(random *rand.Rand) proto.Command {
	lines := strings.Split("/status,/context,/plan,/plan off,/go,/clear-plan,/compact,/diff,/undo,/redo,/rewind,/agents,/agents cancel all,"+
		"/new,/sessions,/skills,/mcp,/jobs,/budget,/model,/config set tool-rules write=ask,/config unset tool-rules", ",")
	switch random.IntN(4) {
	case 0:
		return &proto.PromptSubmit{Text: "go on"}
	case 1, 2:
		return &proto.CommandRun{Line: lines[random.IntN(len(lines))]}
	}
	others := []proto.Command{
		&proto.TurnCancel{}, &proto.PromptRetract{ID: random.IntN(9)}, &proto.DraftState{}, &proto.AgentCancel{AgentID: "agent-1"},
		&proto.SessionOpen{ID: "first"}, &proto.SessionList{}, &proto.PromptHistory{}, &proto.CommandList{}, &proto.ConfigList{}, &proto.ModelList{},
		&proto.InstructionsRead{}, &proto.SkillCatalog{}, &proto.FileRead{Path: "0"}, &proto.FileSearch{Query: "0"}, &proto.FileWatch{Paths: []string{"0"}},
	}
	return others[random.IntN(len(others))]
}

// A referee holds events to the order that docs/protocol.md promises.
type referee struct {
	t                 *testing.T
	inSession, inTurn bool
	calls             map[string]bool // that are open
	replies           map[string]int
	last              proto.Event
}

func (r *referee) see(event proto.Event) {
	allowed := true
	switch e := event.(type) {
	case *proto.SessionStart:
		allowed, r.inSession = !r.inSession, true
	case *proto.SessionEnd:
		allowed, r.inSession = r.inSession && !r.inTurn, false
	case *proto.TurnStart:
		allowed, r.inTurn = r.inSession && !r.inTurn, true
	case *proto.TurnEnd:
		allowed, r.inTurn = r.inTurn && len(r.calls) == 0, false
	case *proto.TextDelta:
		allowed = r.inTurn
	case *proto.ToolStart:
		allowed, r.calls[e.CallID] = r.inTurn, true
	case *proto.ToolEnd:
		allowed = r.calls[e.CallID]
		delete(r.calls, e.CallID)
	case *proto.Reply:
		r.replies[e.Req]++
	}
	if !allowed {
		line, _ := proto.Append(nil, event)
		r.t.Errorf("after %s came %.200s", proto.TypeOf(r.last), line)
	}
	r.last = event
}

// The end-to-end tests run a binary built without the race detector, so it is here that the host meets it.
func TestCommandsAtRandomMomentsKeepTheOrderOfEvents(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			home, random := t.TempDir(), rand.New(rand.NewPCG(seed, 0))
			env := map[string]string{"HOME": home, "NOOB_BASE_URL": erraticModel(t), "NOOB_AUTODETECT": "off"}
			cfg, err := config.Open(config.Flags{}, func(name string) string { return env[name] })
			if err != nil {
				t.Fatal(err)
			}
			r := &referee{t: t, calls: map[string]bool{}, replies: map[string]int{}}
			var asked atomic.Int64
			h, err := New(Options{
				Config: cfg, Environ: []string{"HOME=" + home}, Workspace: t.TempDir(), Resume: "first",
				EmitLog: filepath.Join(home, "log"), Interactive: true, Detach: true,
			}, func(event proto.Event) {
				if r.see(event); proto.TypeOf(event) == "ask" {
					asked.Store(int64(event.(*proto.Ask).AskID))
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			const commands = 250
			for n := range commands {
				cmd := randomCommand(random)
				cmd.Head().Req = fmt.Sprint(n)
				h.Send(cmd)
				// Some commands meet an idle host, and the others a busy one.
				for patience := random.IntN(30); patience > 0 && h.work.busy(); patience-- {
					h.Send(&proto.AskAnswer{AskID: int(asked.Swap(0)), Yes: random.IntN(4) > 0})
					time.Sleep(time.Millisecond)
				}
			}
			h.Close()
			for n := range commands {
				if replies := r.replies[fmt.Sprint(n)]; replies != 1 {
					t.Errorf("command %d got %d replies", n, replies)
				}
			}
			if _, ok := r.last.(*proto.SessionEnd); !ok {
				t.Errorf("%s came last", proto.TypeOf(r.last))
			}
		})
	}
}
