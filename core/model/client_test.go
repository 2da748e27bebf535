package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

func TestTextArrivesBeforeTheReplyEnds(t *testing.T) {
	hold := make(chan struct{})
	server := mt.New(t, mt.Step{Reasoning: "hm", Text: "one two", Hold: hold, Calls: []mt.Call{mt.Tool("ls", "path", "<é>")}}, mt.Say("done"))
	r := newRig(t, server.URL)
	r.onEvent = func(e proto.Event) {
		if d, ok := e.(*proto.TextDelta); ok && d.D == "two" {
			close(hold)
		}
	}
	if reply := r.round(); reply.Item.Text != "one two" || reply.Mends != nil {
		t.Errorf("%+v", reply)
	}
	if usage := r.round().Usage; usage.CachedPrompt == 0 || server.Last().Messages[2].ReasoningContent != "hm" {
		t.Errorf("%+v after %+v", usage, server.Last().Messages)
	}
	for name := range server.Last().Fields {
		if !slices.Contains([]string{"model", "stream", "stream_options", "tools", "messages"}, name) {
			t.Errorf("the request has %s", name)
		}
	}
}

func TestFaultsAreRetriedWithLongerWaits(t *testing.T) {
	server := mt.New(t, mt.Fail(429, "slow down"), mt.Fail(500, "oops"), mt.Step{Cut: true, Calls: []mt.Call{mt.Tool("ls")}}, mt.Fail(502, ""), mt.Fail(503, "server busy"), mt.Use("ls"))
	r := newRig(t, server.URL)
	if calls := r.round().Item.Calls; len(calls) != 1 || len(r.retries()) != 5 {
		t.Fatalf("%v after %d retries", calls, len(r.retries()))
	}
	for i, retry := range r.retries() {
		wantIn(t, retry.Reason, []string{"429: slow down", "500: oops", "ended before", "502", "503"}[i])
		if retry.Attempt != i+1 || retry.WaitMS != int64(i+1) {
			t.Errorf("%+v", retry)
		}
	}
}

func TestARetryNeverDoublesText(t *testing.T) {
	r, _ := chatSite(t, words("", "The ans"), words("", "The "), words("stop", "The answer ", "is 4."))
	r.round()
	var printed string
	for _, e := range r.events {
		if d, ok := e.(*proto.TextDelta); ok {
			printed += d.D
		}
	}
	if printed != "The answer is 4." {
		t.Errorf("a reply that starts the same prints %q", printed)
	}

	random := rand.New(rand.NewPCG(2, 2))
	attempt := func(finish string) string {
		each := []string{"{}"}
		for _, field := range []string{"reasoning_content", "content"} {
			for range random.IntN(4) {
				each = append(each, fmt.Sprintf(`{%q:%q}`, field, []string{"a", "a", "ab", "é"}[random.IntN(4)]))
			}
		}
		return deltas(finish, each...)
	}
	for range 100 {
		r, s := chatSite(t, attempt(""), attempt(""), attempt("stop"))
		r.client.Backoff = make([]time.Duration, 2)
		it := r.round().Item
		if reasoning, text := onScreen(r.events); reasoning != it.Reasoning || text != it.Text {
			t.Fatalf("the screen has %q and %q for %+v from %v", reasoning, text, it, s.routes)
		}
	}
}

func TestWhatWasSeenIsKeptWhenRetriesRunOut(t *testing.T) {
	r, _ := chatSite(t, deltas("", `{"content":"half"}`, `{"tool_calls":[{`+wholeA+`}]}`), "500 down")
	if reply, err := r.try(); err == nil || reply.Item.Text != "half" || reply.Item.Calls != nil || len(r.retries()) != someRetries {
		t.Errorf("%+v, %v, %d retries", reply, err, len(r.retries()))
	}
}

const loading = `503 {"error":{"message":"Loading model","type":"unavailable_error","code":503}}`

func TestALoadingModelIsWaitedForBeyondTheRetries(t *testing.T) {
	s := newSite(t, map[string][]string{chatRoute: {loading, fine}, "GET /health": append(slices.Repeat([]string{loading}, 20), `{"status":"ok"}`)})
	r := newRig(t, s.URL)
	if r.round(); len(r.retries()) != 1 || r.retries()[0].Reason != "the server is loading the model" || len(s.requests()) != 23 {
		t.Errorf("%+v, %d requests", r.retries(), len(s.requests()))
	}
}

func TestAServerThatIsRestartingIsWaitedFor(t *testing.T) {
	s := &site{routes: map[string][]string{chatRoute: {fine}}}
	first := httptest.NewServer(s)
	r := newRig(t, first.URL)
	r.round()
	first.Close()
	if stranger := newRig(t, first.URL); !strings.Contains(stranger.failure().Cause, "connection refused") || len(stranger.retries()) != 2 {
		t.Errorf("a server that was never there gets %d retries", len(stranger.retries()))
	}
	r.to.Revive = func(context.Context) error {
		if len(r.retries()) < 6 {
			return nil
		}
		listener, err := net.Listen("tcp", first.Listener.Addr().String())
		if err == nil {
			second := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
			second.Start()
			t.Cleanup(second.Close)
		}
		return err
	}
	if reply := r.round(); reply.Item.Text != "fine" || len(r.retries()) != 6 {
		t.Errorf("%+v after %d retries", reply, len(r.retries()))
	}
}

// The clock here is simulated, so the silences take no time.
func TestHoursOfSilenceDoNotTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "http://localhost/v1")
		r.client.update(r.to, func(l *lessons) { l.answered = true }) // or it is surveyed meanwhile
		r.client.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			go io.Copy(io.Discard, far) //nolint:errcheck // it ends with the pipe
			go func() {
				defer far.Close()
				for _, part := range []string{"HTTP/1.0 200 OK\r\n\r\n", calls("tool_calls", `{`+wholeA+`}`)} {
					time.Sleep(3 * time.Hour)
					_, _ = io.WriteString(far, part)
				}
			}()
			return near, nil
		}
		if reply := r.round(); len(reply.Item.Calls) != 1 || r.retries() != nil {
			t.Errorf("%+v", reply)
		}
	})
}

func TestCancellingEndsEveryWait(t *testing.T) {
	cancelled := func(t *testing.T, url string, prepare func(r *rig, cancel func())) Reply {
		r := newRig(t, url)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		prepare(r, cancel)
		reply, err := r.client.Complete(ctx, r.to, r.transcript, r.onEvent)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
		return reply
	}
	atAnyEvent := func(r *rig, cancel func()) { r.onEvent = func(proto.Event) { cancel() } }
	t.Run("mid-stream", func(t *testing.T) {
		if reply := cancelled(t, mt.New(t, mt.Step{Text: "half", Hold: make(chan struct{})}).URL, atAnyEvent); reply.Item.Text != "half" {
			t.Errorf("%+v", reply)
		}
	})
	t.Run("in a backoff", func(t *testing.T) {
		cancelled(t, mt.New(t, mt.Step{Status: 429, Header: http.Header{"Retry-After": {"86400"}}}).URL, func(r *rig, cancel func()) {
			r.onEvent = func(e proto.Event) {
				if cancel(); e.(*proto.RequestRetry).WaitMS != 60_000 {
					t.Errorf("%+v", e)
				}
			}
		})
	})
	for name, c := range map[string][2]string{"in prefill": {"/v1/chat/completions"}, "while loading": {"/health"}, "in a survey": {"/v1/models", Ollama}} {
		t.Run(name, func(t *testing.T) {
			reached := make(chan struct{})
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path != c[0] {
					http.Error(w, loading[4:], http.StatusServiceUnavailable)
					return
				}
				close(reached)
				<-r.Context().Done()
			}))
			defer server.Close()
			cancelled(t, server.URL, func(r *rig, cancel func()) {
				r.to.Style = c[1]
				go func() { <-reached; cancel() }()
			})
		})
	}
}

func TestHopelessFailuresSayWhatToDoAtOnce(t *testing.T) {
	for body, want := range map[string]string{
		`401 {"error":{"message":"bad key dummy-secret"}}`: "bad key [key]; the API key was refused",
		`307 moved`: "use that as the base URL",
		`404 none`:  "/v1 answered HTTP 404: none; check the base URL",
		`400 {"error":{"message":"failed to parse grammar"}}`:                       "into a grammar",
		`500 {"error":{"message":"Jinja Exception: System message must be first"}}`: "chat template refuses",
		`429 {"error":{"code":"insufficient_quota"}}`:                               "add credit",
		`404 {"error":"model \"big\" not found, try pulling it first"}`:             "/model lists them",
		`422 {"detail":[{"msg":"no"}]}`:                                             "see the server's log",
	} {
		r, _ := chatSite(t, body)
		r.to.Key, r.to.Model = "dummy-secret", "big"
		if wantIn(t, r.failure().Error(), want); r.retries() != nil {
			t.Errorf("%s is retried", body)
		}
	}
}

func TestOverflowsAreKnownByTheirWordsAndTeachTheWindow(t *testing.T) {
	for body, limit := range map[string]int{
		`400 {"error":{"type":"exceed_context_size_error","n_prompt_tokens":9000,"n_ctx":8192}}`:              8192,
		events(`{"error":{"code":500,"type":"exceed_context_size_error","n_ctx": 4096}}`):                     4096,
		`400 {"error":"the input is longer than the context length"}`:                                         0,
		`500 {"error":"no user query found in messages"}`:                                                     0,
		`{"error":"Trying to keep the first 5000 tokens, with context length of only 4096 tokens"}`:           4096,
		`500 {"error":{"message":"Context size has been exceeded."}}`:                                         0,
		`400 {"message":"This model's maximum context length is 32768 tokens. You requested 40000"}`:          32768,
		`400 {"message":"You passed 40 input tokens. However, the model's context length is only 32 tokens"}`: 32,
		`400 {"message":"The decoder prompt (length 20) is longer than the maximum model length of 16"}`:      16,
		`400 {"message":"The input (9 tokens) is longer than the model's context length (8 tokens)"}`:         8,
		`400 {"message":"Input length (70) exceeds the maximum allowed length (64 tokens)"}`:                  64,
		`400 {"error":{"message":"Your input exceeds the context window of this model."}}`:                    0,
	} {
		r, _ := chatSite(t, body)
		failure, p := r.failure(), r.client.Profile(r.to)
		if !failure.Overflow || failure.Limit != limit || r.retries() != nil || (limit > 0 && p.Window != limit) {
			t.Errorf("%s: %+v, window %d", body, failure, p.Window)
		}
	}
}

func TestEndlessRepetitionIsStopped(t *testing.T) {
	for name, c := range map[string]struct{ delta, text string }{
		"text":      {`{"content":"And again. "}`, "And again. "},
		"reasoning": {`{"reasoning_content":"Wait, no. "}`, ""},
		"a call":    {`{"tool_calls":[{"index":0,"function":{"name":"ls","arguments":"aaaaaaaaaaaaaaaa"}}]}`, ""},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, deltas("", c.delta))
			}
		}))
		r := newRig(t, server.URL)
		reply := r.round()
		if _, shown := onScreen(r.events); !reply.Looped || reply.Item.Text != c.text || shown != c.text || len(reply.Item.Reasoning) > 20 || reply.Item.Calls != nil {
			t.Errorf("%s: %.200v", name, reply)
		}
		server.Close()
	}
}

func TestNothingIsMendedWhenThatIsOff(t *testing.T) {
	const text = `<think>x</think><tool_call>ls</tool_call>`
	r, _ := chatSite(t, words("stop", text))
	r.to.Verbatim = true
	if reply := r.round(); reply.Item.Text != text || reply.Item.Calls != nil || reply.Mends != nil {
		t.Errorf("%+v", reply)
	}
}
