package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"noob/core/model/modeltest"
	"noob/proto"
)

var otlpBinary = builder("noob-otlp", "0")

func (w *world) otlp(args ...string) *exec.Cmd {
	cmd := exec.Command(otlpBinary(w.t), args...)
	cmd.Dir, cmd.Env = w.project, w.env
	return cmd
}

const pastedKey = "ghp_q7Zt4Wm9Xb2Kd8Rn5Vc3"

// loggedWorld has run one turn, as the session "one" and into run.log.
func loggedWorld(t *testing.T) *world {
	w := newWorld(t, modeltest.Use("read", "path", "diary.txt"), modeltest.Say("A **quiet** day."))
	w.env = append(w.env, "NOOB_EMIT="+w.abs("run.log"))
	w.write("diary.txt", "dear diary\n")
	if r := w.run("", "exec", "--resume", "one", "-p", "summarise it with "+pastedKey); r.code != 0 {
		t.Fatal(r)
	}
	return w
}

func TestSavedSessionsAreShownExportedAndLogged(t *testing.T) {
	w := loggedWorld(t)
	for command, want := range map[string]string{
		"sessions show":             "> summarise it with <secret:key>\n  • read diary.txt",
		"sessions export one":       "dear diary",
		"logs":                      "tool.start     read diary.txt",
		"logs --session one --json": `"src":"one","d":"A **quiet** day."}`,
		"sessions list":             "one (latest)",
	} {
		r := w.run("", strings.Fields(command)...)
		if wantIn(t, r.stdout, want); r.code != 0 || r.stderr != "" || strings.Contains(r.stdout, pastedKey) {
			t.Errorf("noob %s: %+v", command, r)
		}
	}
	wantIn(t, w.run("", "logs", "--help").stdout, "--session id")
	w.run("", "sessions", "export", "-o", "one.md")
	if info, err := os.Stat(w.abs("one.md")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the export is %v, %v", info, err)
	}
	for command, want := range map[string]string{
		"sessions export one -o diary.txt": "name a new file",
		"sessions export gone -o gone.md":  "there is no session gone",
		"sessions show ../one":             "not a session id",
		"logs --session gone":              "there is no session gone",
		"logs -n -1":                       "0 for all",
	} {
		r := w.run("", strings.Fields(command)...)
		if wantIn(t, r.stderr, want); r.code == 0 {
			t.Errorf("noob %s succeeded", command)
		}
	}
	w.wantAbsent("gone.md")
	wantIn(t, w.read("diary.txt"), "dear diary")
}

func TestSessionsAreDeletedUnlessOpenOrMistyped(t *testing.T) {
	w := loggedWorld(t)
	holder := w.serve("--resume", "one")
	await[*proto.ReplayEnd](holder)
	for args, want := range map[string]string{"": "name the sessions", "one": "is open, and stays", "one two": "nothing was deleted: there is no session two"} {
		r := w.run("", strings.Fields("sessions delete "+args)...)
		if wantIn(t, r.stderr, want); r.code == 0 {
			t.Errorf("deleting %q succeeded", args)
		}
	}
	holder.close()
	wantIn(t, w.run("", "sessions", "delete", "one").stdout, "deleted 1 session")
	if left, err := os.ReadDir(w.config("sessions")); len(left) > 0 || err != nil {
		t.Errorf("left %v, %v", left, err)
	}
}

// spanSink passes on the body of each request for /v1/traces. Its text can be searched without decoding it.
func spanSink(t *testing.T, listener net.Listener) <-chan string {
	bodies := make(chan string, 1000)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.Header.Get("X-Team") + string(body)
	})
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	server.Start()
	t.Cleanup(server.Close)
	return bodies
}

// quietPort accepts connections, and answers none until it is given to a server.
func quietPort(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func receiveUntil(t *testing.T, bodies <-chan string, part string) (all string) {
	t.Helper()
	for !strings.Contains(all, part) {
		select {
		case body := <-bodies:
			all += body
		case <-time.After(patience):
			t.Fatalf("%q never came, after %q", part, all)
		}
	}
	return all
}

func TestOTLPSendsAFinishedLog(t *testing.T) {
	w, port := loggedWorld(t), quietPort(t)
	bodies := spanSink(t, port)
	w.env = append(w.env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+port.Addr().String()+"/", "OTEL_EXPORTER_OTLP_HEADERS=x-team=platform", "OTEL_SERVICE_NAME=my-agent")
	wantIn(t, w.finish(w.otlp("run.log"), "").stderr, "sent 4 spans")
	sent := receiveUntil(t, bodies, "invoke_agent noob")
	if wantIn(t, sent, "platform", "my-agent", "execute_tool read"); strings.Contains(sent, "diary") || strings.Contains(sent, "summarise") || strings.Contains(sent, w.project) {
		t.Errorf("content was sent: %q", sent)
	}

	saved := w.run("", "logs", "--json").stdout
	wantIn(t, w.finish(w.otlp("--content", "-"), "junk\n"+saved).stderr, "sent 4 spans, and skipped 1 line")
	wantIn(t, receiveUntil(t, bodies, "invoke_agent noob"), "dear diary", "summarise it with")

	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	for args, want := range map[string]string{
		"gone.log": "--follow waits for it", "diary.txt": "holds no events", "": "name one log",
		"--endpoint ftp://localhost run.log": "must be an address", "--endpoint " + refusing.URL + " run.log": "took only 0 spans",
	} {
		r := w.finish(w.otlp(strings.Fields(args)...), "")
		if wantIn(t, r.stderr, want); r.code == 0 {
			t.Errorf("noob-otlp %s succeeded", args)
		}
	}
}

func TestOTLPFollowsALogAndWaitsForItsReceiver(t *testing.T) {
	w, port := newWorld(t, modeltest.Say("Hello.")), quietPort(t)
	follower := w.otlp("--follow", "--endpoint", port.Addr().String(), "run.log")
	var stderr bytes.Buffer
	follower.Stderr = &stderr
	must(t, follower.Start())
	t.Cleanup(func() { _ = follower.Process.Kill() })

	w.env = append(w.env, "NOOB_EMIT="+w.abs("run.log"))
	wantIn(t, w.run("", "exec", "-p", "hi").stdout, "Hello.")
	refused, err := port.Accept()
	must(t, err)
	refused.Close()
	receiveUntil(t, spanSink(t, port), "invoke_agent noob")
	must(t, follower.Process.Signal(syscall.SIGTERM))
	if err := follower.Wait(); err != nil || !strings.Contains(stderr.String(), "sent 2 spans") {
		t.Errorf("%v: %s", err, &stderr)
	}
}

func TestOTLPKeepsAPipeDrainedWhileItsReceiverHangs(t *testing.T) {
	w := newWorld(t)
	follower := w.otlp("--follow", "--endpoint", quietPort(t).Addr().String(), "-")
	theirs, pipe, err := os.Pipe()
	must(t, err)
	defer pipe.Close()
	var stderr bytes.Buffer
	follower.Stdin, follower.Stderr = theirs, &stderr
	must(t, follower.Start())
	t.Cleanup(func() { _ = follower.Process.Kill() })
	theirs.Close()

	must(t, pipe.SetWriteDeadline(time.Now().Add(patience)))
	frames := proto.NewWriter(pipe)
	for turn := range 30_000 { // more than its queue and the pipe hold
		must(t, frames.Write(&proto.TurnStart{Turn: turn, Prompt: fmt.Sprint("prompt ", turn)}))
	}
	pipe.Close()
	must(t, follower.Process.Signal(syscall.SIGTERM))
	if err := follower.Wait(); err == nil || !strings.Contains(stderr.String(), "took only 0 spans") {
		t.Errorf("%v: %s", err, &stderr)
	}
}
