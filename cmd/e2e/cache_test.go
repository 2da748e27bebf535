package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

// A cost is llama-server's own account of one request.
type cost struct {
	Cached   int `json:"cache_n"`
	Computed int `json:"prompt_n"`
	warmUp   bool
	script   *mt.Server // that gave the reply
}

// A meteredLlama has a real llama-server compute every prompt, and lets the world's script give the replies.
type meteredLlama struct {
	w       *world
	url     string // of the real server
	workers *workers
	costs   chan cost
	held    int // the tokens of the last prompt
}

var timings = regexp.MustCompile(`"timings":(\{[^}]*\})`)

// newMeteredLlama, given no flags, has one slot and no cache behind it.
func newMeteredLlama(t *testing.T, flags ...string) *meteredLlama {
	w := newLlamaWorld(t)
	file := w.scratch("models") + "/tiny.gguf"
	must(t, os.WriteFile(file, mt.TinyModel(32768, "Done."), 0o644))
	l := &meteredLlama{w: w, workers: w.workers(), costs: make(chan cost, 100)}
	if flags == nil {
		flags = []string{"-np", "1", "--cache-ram", "0"}
	}
	l.url = w.startLlama(file, flags...)
	target, err := url.Parse(strings.TrimSuffix(l.url, "/v1"))
	must(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(target))
	mux.HandleFunc("POST /v1/chat/completions", l.complete)
	front := httptest.NewServer(mux)
	t.Cleanup(front.Close)
	w.env = append(w.env, "NOOB_BASE_URL="+front.URL+"/v1")
	return l
}

func (l *meteredLlama) complete(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c := cost{warmUp: strings.Contains(string(body), `"max_tokens":2`), script: l.workers.serverFor(body)}
	brief := append([]byte(`{"max_tokens":2,"logit_bias":[[97,100]],`), body[1:]...) // two letters in place of noise
	_, actual := post(l.w.t, l.url, brief)
	if m := timings.FindAllStringSubmatch(actual, -1); m == nil || json.Unmarshal([]byte(m[len(m)-1][1]), &c) != nil {
		l.w.t.Errorf("llama-server answered %s", actual)
	}
	defer func() { l.costs <- c }()
	if c.warmUp {
		fmt.Fprint(out, actual)
		return
	}
	_, scripted := post(l.w.t, c.script.URL, body)
	for _, part := range []struct{ stream, keep string }{{actual, `"prompt_progress"`}, {scripted, `"index"`}, {actual, `"usage"`}} {
		for event := range strings.SplitAfterSeq(part.stream, "\n\n") {
			if strings.Contains(event, part.keep) {
				fmt.Fprint(out, event)
			}
		}
	}
	fmt.Fprint(out, "data: [DONE]\n\n")
}

func (l *meteredLlama) next(warmUp bool) cost {
	l.w.t.Helper()
	select {
	case c := <-l.costs:
		if c.warmUp != warmUp {
			l.w.t.Fatalf("got %+v, but wanted a warm-up: %v", c, warmUp)
		}
		return c
	case <-time.After(patience):
		l.w.t.Fatal("no request came")
		return cost{}
	}
}

// What the template puts around a message, at one token a byte.
const framing = 50

// extends wants the next request to find the last one in the cache, and to compute no more than this.
func (l *meteredLlama) extends(what string, warmUp bool, atMost int) {
	l.w.t.Helper()
	c := l.next(warmUp)
	if c.Cached < l.held-framing || c.Computed > atMost {
		l.w.t.Errorf("%s: %d cached of the %d before, %d computed of at most %d", what, c.Cached, l.held, c.Computed, atMost)
	}
	l.held = c.Cached + c.Computed
}

func TestLlamaComputesNoTokenTwice(t *testing.T) {
	l := newMeteredLlama(t)
	w := l.w
	const fileSize, round = 4096, 4096 + 300
	w.server.Add(append(w.reads(3), mt.Say("read them"), mt.Say("two"), mt.Say("a plan"), mt.Say("done"), mt.Say("back"), mt.Say("the summary"))...)
	c := w.serve("--resume", "s")
	fixed := l.next(true)
	l.held = fixed.Computed
	turn := func(what, prompt string) {
		t.Helper()
		c.turn(prompt)
		l.extends(what, false, len(prompt)+framing)
		l.extends(what+", warming again", true, 2*framing)
	}

	c.turn("first")
	l.extends("the first message", false, len("first")+framing)
	for range 3 {
		l.extends("a tool loop", false, round)
	}
	l.extends("after the turn", true, 2*framing)
	turn("a new turn", "second")

	c.slash("/config set reasoning off") // which many templates put at the prompt's start
	l.extends("a change of reasoning", true, framing)
	c.slash("/plan")
	l.extends("/plan", true, 110+framing)
	turn("a turn in plan mode", "plan it")
	c.send(&proto.CommandRun{Line: "/go"})
	await[*proto.TurnEnd](c)
	l.extends("/go", false, 90+2*framing)
	l.extends("after /go", true, 2*framing)
	wantIn(t, c.order(), "prefill")
	if strings.Contains(c.log(), "cache miss") || c.state.Totals.Prefilled < fixed.Computed+3*fileSize || c.state.Totals.Prefilled > l.held+8*framing {
		t.Errorf("%+v for a conversation of %d tokens", c.state.Totals, l.held)
	}
	c.close()

	c = w.serve("--resume", "s")
	await[*proto.ReplayEnd](c)
	l.extends("resuming", true, framing)
	turn("after resuming", "again")

	c.slash("/compact")
	l.extends("the summary request", false, 260+framing)
	l.held = fixed.Computed
	l.extends("the compacted conversation", true, 1200)
	w.server.NewConversation()
	w.server.Add(mt.Say("on we go"))
	turn("after compaction", "carry on")
}

// As in Qwen3.5, the tools come ahead of the system prompt.
const toolsFirst = `{%- if tools -%}{{ '<|im_start|>system\n' + (tools | tojson) }}{%- endif -%}{%- for m in messages -%}` +
	`{{ '<|im_start|>' + m.role + '\n' + (m.content or '') }}{%- for c in m.tool_calls or [] -%}{{ '<tool_call>' + (c.function | tojson) + '</tool_call>' }}{%- endfor -%}` +
	`{{ '<|im_end|>\n' }}{%- endfor -%}{%- if add_generation_prompt -%}{{ '<|im_start|>assistant\n' }}{%- endif -%}`

func TestLlamaKeepsTheParentsCacheThroughSubAgents(t *testing.T) {
	for name, flags := range map[string][]string{"default slots": {"--jinja"}, "one slot": {"-np", "1"}, "tools first": {"--jinja", "--chat-template", toolsFirst}} {
		t.Run(name, func(t *testing.T) {
			l := newMeteredLlama(t, flags...)
			w := l.w
			w.server.Add(append(w.reads(1), mt.UseAll(spawn("a"), spawn("b", "tools", "read-only"), spawn("c"), spawn("d")), mt.Say("done"))...)
			for _, task := range []string{"a", "b", "c", "d"} {
				l.workers.script(task, mt.Use("ls"), mt.Say("report "+task))
			}
			if out := w.run("", "exec", "-p", "go"); out.code != 0 {
				t.Fatalf("%+v", out)
			}
			held := map[*mt.Server]int{}
			for range 3 + 4*2 {
				c := l.next(false)
				if t.Logf("parent: %v, %d cached, %d computed", c.script == w.server, c.Cached, c.Computed); c.Cached < held[c.script]-framing {
					t.Errorf("of its %d tokens only %d were kept", held[c.script], c.Cached)
				}
				held[c.script] = c.Cached + c.Computed
			}
		})
	}
}

func TestLlamaCacheMissIsExplained(t *testing.T) {
	l := newMeteredLlama(t)
	w := l.w
	w.env = append(w.env, "NOOB_WARMUP=off")
	w.server.Add(append(w.reads(1), mt.Say("one"), mt.Say("two"))...)
	c := w.serve()
	c.turn("first")
	l.next(false)
	l.next(false)
	for range 4 { // other clients take every slot
		post(t, l.url, fmt.Appendf(nil, `{"max_tokens":2,"messages":[{"role":"user","content":"%d"}]}`, time.Now().UnixNano()))
	}
	c.turn("second")
	if missed := l.next(false); missed.Cached > framing {
		t.Fatalf("the server kept %+v", missed)
	}
	wantIn(t, c.log(), "cache miss: ", "another client took its slot")
}

// startLlama runs llama-server, and returns its base URL.
func (w *world) startLlama(model string, flags ...string) string {
	var program string
	for _, entry := range w.env {
		if path, ok := strings.CutPrefix(entry, "NOOB_LLAMA_SERVER="); ok {
			program = path
		}
	}
	server := exec.Command(program, append([]string{"-m", model, "--host", "127.0.0.1", "--port", "0", "-t", "1", "-c", "32768"}, flags...)...)
	log, err := server.StderrPipe()
	must(w.t, err)
	server.Stdout = server.Stderr
	must(w.t, server.Start())
	w.t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "listening on "); ok {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			return strings.TrimSpace(address) + "/v1"
		}
	}
	w.t.Fatal("llama-server did not start")
	return ""
}
