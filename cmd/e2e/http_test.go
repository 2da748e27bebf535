package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"

	"noob/core/model/modeltest"
	"noob/proto"
)

const serviceToken = "dummy-token-0123456789"

// An httpService is a running noob http.
type httpService struct {
	w      *world
	cmd    *exec.Cmd
	url    string
	stderr *bufio.Reader
	log    io.Closer // the pipe under stderr
	header http.Header
}

func (w *world) http(args ...string) *httpService {
	w.t.Helper()
	return w.startService(w.command(append([]string{"http", "--listen", "0"}, args...)...))
}

func (w *world) startService(cmd *exec.Cmd) *httpService {
	w.t.Helper()
	s := &httpService{w: w, cmd: cmd, header: http.Header{"Authorization": {"Bearer " + serviceToken}}}
	s.cmd.Dir = w.project
	s.cmd.Env = append([]string{"NOOB_API_TOKEN=" + serviceToken}, w.env...)
	stderr, err := s.cmd.StderrPipe()
	must(w.t, err)
	must(w.t, w.start(s.cmd))
	watchdog := time.AfterFunc(5*patience, func() { _ = s.cmd.Process.Kill() })
	w.t.Cleanup(func() { watchdog.Stop(); _ = s.cmd.Process.Kill(); _ = s.cmd.Wait() })
	s.stderr, s.log = bufio.NewReader(stderr), stderr
	line, _ := s.stderr.ReadString('\n')
	if _, s.url, _ = strings.Cut(strings.TrimSpace(line), " on "); !strings.HasPrefix(s.url, "http://127.0.0.1:") {
		w.t.Fatalf("noob http said %q", line)
	}
	return s
}

func (s *httpService) open(ctx context.Context, route string, body io.Reader) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	if err != nil {
		return nil, err
	}
	req.Header = s.header.Clone()
	return http.DefaultClient.Do(req)
}

// want makes a request, checks its status, and returns its body.
func (s *httpService) want(code int, route, body string) string {
	s.w.t.Helper()
	resp, err := s.open(s.w.t.Context(), route, strings.NewReader(body))
	must(s.w.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if must(s.w.t, err); resp.StatusCode != code {
		s.w.t.Fatalf("%s: got %d, want %d: %s", route, resp.StatusCode, code, text)
	}
	return string(text)
}

type turnResult struct {
	ID, Status, Session, Answer string
	Denied, Notes               []string
	Usage                       struct{ Prompt, Completion int }
}

func (s *httpService) result(code int, route, body string) (r turnResult) {
	s.w.t.Helper()
	must(s.w.t, json.Unmarshal([]byte(s.want(code, route, body)), &r))
	return r
}

// gauges parses /metrics with Prometheus's own parser.
func (s *httpService) gauges() map[string]float64 {
	s.w.t.Helper()
	parser := expfmt.NewTextParser(prometheus.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(s.want(200, "GET /metrics", "")))
	must(s.w.t, err)
	values := map[string]float64{}
	for name, family := range families {
		for _, m := range family.Metric {
			key := name
			for _, label := range m.Label {
				key += " " + label.GetValue()
			}
			values[key] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return values
}

func (s *httpService) awaitGauge(name string, want float64) {
	s.w.t.Helper()
	for deadline := time.Now().Add(patience); s.gauges()[name] != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.w.t.Fatalf("%s never became %v: %v", name, want, s.gauges())
		}
	}
}

func (s *httpService) terminate() {
	s.w.t.Helper()
	must(s.w.t, s.cmd.Process.Signal(syscall.SIGTERM))
	line, _ := s.stderr.ReadString('\n')
	wantIn(s.w.t, line, "stopping")
}

func streamedFrames(body io.Reader) (events []proto.Event, err error) {
	text, err := io.ReadAll(body)
	for line := range strings.Lines(string(text)) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			frame, err := proto.Decode([]byte(data))
			if err != nil {
				return events, err
			}
			events = append(events, frame.(proto.Event))
		}
	}
	return events, err
}

func heldStep(text string) modeltest.Step {
	return modeltest.Step{Text: text, Reached: make(chan struct{}), Hold: make(chan struct{})}
}

func TestHTTPRunsTurnsOfOneSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		modeltest.Step{Text: "Let me look.", Calls: []modeltest.Call{modeltest.Tool("edit", "path", "a.txt", "old", "old", "new", "new")}},
		modeltest.Use("bash", "cmd", "touch ran"), modeltest.Use("made \"up\"\n"), modeltest.Say("It is <changed>."),
		modeltest.Use("write", "path", "b.txt", "content", "x"), modeltest.Say("Here is the plan."),
		modeltest.Fail(400, "no such model"))
	w.write("a.txt", "old\n")
	w.env = append(w.env, "NOOB_TOOL_RULES=bash=ask")
	s := w.http()
	first := s.result(200, "POST /run", "\ufeff{\"prompt\":\"change it\",\"files\":[\"a.txt\",\"gone.txt\"]}\r\n")
	if first.Answer != "It is <changed>." || first.Status != "done" || first.Usage.Prompt == 0 || w.read("a.txt") != "new\n" {
		t.Errorf("got %+v and %q", first, w.read("a.txt"))
	}
	wantIn(t, strings.Join(first.Notes, "\n"), "not attached", "gone.txt")
	if _, err := os.Stat(w.abs("ran")); err == nil || len(first.Denied) != 1 {
		t.Errorf("an ask must be answered no, and reported: %+v", first)
	}
	// The scripted server checks that this extends the first turn.
	second := s.result(200, "POST /run", fmt.Sprintf(`{"prompt":"plan more","session":%q,"plan":true}`, first.Session))
	if _, err := os.Stat(w.abs("b.txt")); err == nil || second.Session != first.Session {
		t.Errorf("plan mode wrote a file, or the session changed: %+v", second)
	}
	w.server.NewConversation()
	wantIn(t, s.want(500, "POST /run", `{"prompt":"again"}`), `"status":"failed"`, "no such model")

	got := s.gauges()
	for name, want := range map[string]float64{
		"noob_turns_total done": 2, "noob_turns_total failed": 1, "noob_turn_duration_seconds": 3, "noob_turns_running": 0,
		"noob_tool_calls_total edit false": 1, "noob_tool_calls_total other true": 1, "noob_http_requests_total POST /run 200": 2,
		"noob_tokens_total completion": float64(first.Usage.Completion + second.Usage.Completion),
	} {
		if value, ok := got[name]; !ok || value != want {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
}

func TestHTTPNeedsAGoodToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, token := range []string{"", "short", "long enough but with spaces"} {
		cmd := w.command("http", "--listen", "0")
		cmd.Env = append(cmd.Env, "NOOB_API_TOKEN="+token)
		if got := w.finish(cmd, ""); got.code != 2 || !strings.Contains(got.stderr, "NOOB_API_TOKEN") {
			t.Errorf("with the token %q: %+v", token, got)
		}
	}
	w.write(w.config(".env"), "\ufeffNOOB_API_TOKEN = \""+serviceToken+"\" \r\n")
	w.env = append(w.env, "NOOB_API_TOKEN=")
	s := w.http()
	s.want(200, "GET /tasks", "")
	for _, header := range []string{"", "Bearer", "Bearer " + serviceToken + "x", "Bearer " + serviceToken[1:], "Basic " + serviceToken} {
		s.header = http.Header{"Authorization": {header}, "Origin": {"http://page.example"}}
		for _, route := range []string{"POST /run", "POST /chat", "POST /tasks", "GET /tasks", "GET /tasks/1", "DELETE /tasks/1", "GET /metrics", "OPTIONS /run", "POST /v1/chat/completions", "GET /health/../metrics"} {
			s.want(401, route, `{"prompt":"hello"}`)
		}
		wantIn(t, s.want(200, "GET /health", ""), `"ok"`)
	}
	s.header = http.Header{"Authorization": {"bearer  " + serviceToken}}
	s.want(200, "GET /tasks", "")
}

func TestHTTPKeepsNoConnectionWithoutTheToken(t *testing.T) {
	t.Parallel()
	s := newWorld(t).http()
	for route, status := range map[string]string{"GET /health": "200 OK", "OPTIONS *": "401 Unauthorized", "POST /run": "401 Unauthorized"} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		defer conn.Close()
		must(t, conn.SetDeadline(time.Now().Add(patience)))
		fmt.Fprint(conn, route, " HTTP/1.1\r\nHost: noob\r\nContent-Length: 9\r\n\r\n")
		answer, err := io.ReadAll(conn)
		must(t, err)
		wantIn(t, string(answer), status)
	}
}

func TestHTTPRefusesBadBodies(t *testing.T) {
	t.Parallel()
	s := newWorld(t).http("--parallel", "1", "--queue", "0") // so that a place left taken would show
	for body, why := range map[string]string{
		``: "cannot read", `{"prompt":" "}`: "no prompt", `{"prompt":1}`: "cannot read", `{"prompt":"a"} {}`: "more follows",
		`{"prompt":"a","pln":true}`: "pln", `{"prompt":"a","session":"../b"}`: "not a session id",
	} {
		for _, route := range []string{"POST /run", "POST /chat", "POST /tasks"} {
			wantIn(t, s.want(400, route, body), why)
		}
	}
	huge := `{"prompt":"` + strings.Repeat("a", 8<<20) + `"}`
	wantIn(t, s.want(413, "POST /run", huge), "over 8 MiB")
	unsized, err := s.open(t.Context(), "POST /tasks", io.MultiReader(strings.NewReader(huge)))
	must(t, err)
	if unsized.Body.Close(); unsized.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a chunked body past the limit got %d", unsized.StatusCode)
	}
	s.want(404, "GET /tasks/nothing", "")
}

func TestHTTPTasksQueuePollAndCancel(t *testing.T) {
	t.Parallel()
	slow := heldStep("half of it")
	w := newWorld(t, slow, modeltest.Say("second"))
	s := w.http("--parallel", "1", "--queue", "2")
	first := s.result(202, "POST /tasks", `{"prompt":"one","session":"named"}`)
	<-slow.Reached
	w.server.NewConversation()
	s.want(409, "POST /run", `{"prompt":"too","session":"named"}`)
	second, third := s.result(202, "POST /tasks", `{"prompt":"two"}`), s.result(202, "POST /tasks", `{"prompt":"three"}`)
	s.want(429, "POST /chat", `{"prompt":"four"}`)
	got := []string{s.result(200, "GET /tasks/"+first.ID, "").Status, s.result(200, "GET /tasks/"+second.ID, "").Status,
		s.result(200, "DELETE /tasks/"+third.ID, "").Status, s.result(200, "DELETE /tasks/"+first.ID, "").Status,
		s.result(200, "GET /tasks/"+second.ID+"?wait=60", "").Answer, s.result(200, "DELETE /tasks/"+second.ID, "").Status}
	if want := "running queued canceled canceled second done"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantIn(t, s.want(200, "GET /tasks", ""), `{"tasks":[{"id":"`+third.ID, `"session":"named"`)
}

func TestHTTPDroppedClientEndsItsTurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.http("--parallel", "1", "--queue", "0")
	for i, route := range []string{"POST /run", "POST /chat"} {
		slow := heldStep("never ends")
		w.server.Add(slow)
		ctx, hangUp := context.WithCancel(t.Context())
		go func() { <-slow.Reached; hangUp() }()
		if resp, err := s.open(ctx, route, strings.NewReader(`{"prompt":"go","session":"kept"}`)); err == nil {
			_, _ = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		s.awaitGauge("noob_turns_total canceled", float64(i+1))
	}
	w.server.Add(modeltest.Say("still here"))
	if got := s.result(200, "POST /run", `{"prompt":"go on","session":"kept"}`); got.Answer != "still here" {
		t.Errorf("got %+v", got)
	}
}

// echoServer answers with so many numbered words, each tagged by the prompt, once together requests have arrived.
func echoServer(t testing.TB, together, words int) string {
	var mu sync.Mutex
	all := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Messages []struct{ Content string } }
		if json.NewDecoder(r.Body).Decode(&body) != nil || body.Messages == nil {
			http.NotFound(w, r)
			return
		}
		mu.Lock()
		if together--; together == 0 {
			close(all)
		}
		mu.Unlock()
		select {
		case <-all:
		case <-r.Context().Done():
		}
		for i := range words {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":\"%s-%d \"}}]}\n\n", body.Messages[len(body.Messages)-1].Content, i)
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func TestHTTPHundredStreamsLoseNoFrame(t *testing.T) {
	t.Parallel()
	const streams, words = 100, 300
	w := newWorld(t)
	// Without mending, each piece from the server is one frame.
	w.env = append(w.env, "NOOB_BASE_URL="+echoServer(t, streams, words), "NOOB_MEND=off")
	s := w.http("--parallel", fmt.Sprint(streams))
	var clients sync.WaitGroup
	for n := range streams {
		clients.Go(func() {
			resp, err := s.open(t.Context(), "POST /chat", strings.NewReader(fmt.Sprintf(`{"prompt":"s%d"}`, n)))
			if err != nil {
				t.Error(err)
				return
			}
			defer resp.Body.Close()
			events, err := streamedFrames(resp.Body)
			next, order := 0, ""
			for _, event := range events {
				switch e := event.(type) {
				case *proto.TextDelta:
					if e.D == fmt.Sprintf("s%d-%d ", n, next) {
						next++
					} else {
						t.Errorf("stream %d got %q as word %d", n, e.D, next)
						return
					}
				case *proto.SessionStart, *proto.TurnStart, *proto.TurnEnd, *proto.SessionEnd, *proto.Error:
					order += proto.TypeOf(e) + " "
				}
			}
			if err != nil || next != words || order != "session.start turn.start turn.end session.end " {
				t.Errorf("stream %d: %d words, %s, %v", n, next, order, err)
			}
		})
	}
	clients.Wait()
}

func TestHTTPDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	slow := heldStep("finished in time")
	w := newWorld(t, slow, modeltest.Use("write", "path", "queued.txt", "content", "ran"), modeltest.Say("done"))
	s := w.http("--parallel", "1", "--drain", "10m")
	resp, err := s.open(t.Context(), "POST /chat", strings.NewReader(`{"prompt":"go"}`))
	must(t, err)
	defer resp.Body.Close()
	<-slow.Reached
	w.server.NewConversation()
	queued := s.result(202, "POST /tasks", `{"prompt":"next"}`)
	s.terminate()
	wantIn(t, s.want(503, "GET /health", ""), "draining")
	s.want(503, "POST /run", `{"prompt":"late"}`)
	s.want(200, "GET /tasks/"+queued.ID, "")
	close(slow.Hold)
	events, err := streamedFrames(resp.Body)
	must(t, err)
	for _, event := range events {
		if end, ok := event.(*proto.TurnEnd); ok && end.Interrupted {
			t.Error("the turn was interrupted")
		}
	}
	if must(t, s.cmd.Wait()); proto.TypeOf(events[len(events)-1]) != "session.end" || w.read("queued.txt") != "ran" {
		t.Error("the stream was cut, or the queued task did not run")
	}
}

func TestHTTPOutlivesItsTerminalUnderNohup(t *testing.T) {
	t.Parallel()
	slow := heldStep("finished in time")
	w := newWorld(t, slow)
	s := w.startService(exec.Command("nohup", noobBinary(t), "http", "--listen", "0", "--drain", "10m"))
	task := s.result(202, "POST /tasks", `{"prompt":"go"}`)
	<-slow.Reached
	// Were the hang-up heeded, SIGTERM would be the second signal, which cancels.
	must(t, errors.Join(s.log.Close(), s.cmd.Process.Signal(syscall.SIGHUP), s.cmd.Process.Signal(syscall.SIGTERM)))
	if got := s.result(200, "GET /tasks/"+task.ID+"?wait=1", ""); got.Status != "running" {
		t.Errorf("got %+v", got)
	}
	close(slow.Hold)
	must(t, s.cmd.Wait())
}

func TestHTTPCancelsWhatOutlastsTheDrain(t *testing.T) {
	t.Parallel()
	for _, drain := range []string{"10ms", "10m"} {
		slow := heldStep("never ends")
		s := newWorld(t, slow).http("--drain", drain)
		resp, err := s.open(t.Context(), "POST /chat", strings.NewReader(`{"prompt":"go"}`))
		must(t, err)
		defer resp.Body.Close()
		<-slow.Reached
		stalled, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		defer stalled.Close()
		fmt.Fprintf(stalled, "POST /run HTTP/1.1\r\nHost: noob\r\nAuthorization: Bearer %s\r\nContent-Length: 99\r\n\r\n{", serviceToken)
		s.awaitGauge("noob_turns_waiting", 1)
		if s.terminate(); drain == "10m" {
			must(t, s.cmd.Process.Signal(syscall.SIGTERM))
		}
		text, err := io.ReadAll(resp.Body)
		must(t, err)
		wantIn(t, string(text), `"interrupted":true`, `"session.end"`)
		must(t, s.cmd.Wait())
	}
}

func TestHTTPSharesANamedSessionWithAnotherNoob(t *testing.T) {
	t.Parallel()
	// The scripted server checks that each turn extends the one before.
	w := newWorld(t, modeltest.Say("one"), modeltest.Use("ls"), modeltest.Say("two"), modeltest.Say("three"), modeltest.Say("four"), modeltest.Say("five"))
	s := w.http()
	turn := func(answer string) {
		t.Helper()
		wantIn(t, s.want(200, "POST /run", `{"prompt":"next","session":"shared"}`), `"answer":"`+answer)
		wantIn(t, w.read(w.config("sessions", "shared.jsonl")), `"`+answer+`"`)
	}
	turn("one")
	turn("two")
	wantIn(t, w.run("next", "exec", "--resume", "shared").stdout, "three")
	turn("four")
	turn("five")
}
