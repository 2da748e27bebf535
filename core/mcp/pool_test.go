package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"noob/proto"
)

func TestFourHundredToolsInPages(t *testing.T) {
	p := newPool(t, unrulyEntry(t, "many"))
	catalog, err := p.Connect(t.Context(), "S")
	if must(t, err); len(catalog.Tools) != 400 {
		t.Fatalf("%d tools", len(catalog.Tools))
	}
	for _, limit := range []int{200, 4 << 10, 16 << 10, 1 << 20} {
		for _, query := range []string{"", "manage", "pid", "zzz"} {
			if text := catalog.Describe(query, "manage 7", limit); len(text) > limit || text == "" {
				t.Errorf("%d bytes for %q within %d", len(text), query, limit)
			}
		}
	}
	has(t, catalog.Describe("", "What is in resource 217?", 1600), "the task:\nmanage_resource_number_217(text?: string) Does", "their names:\nmanage number resource ")
	has(t, catalog.Describe("", "", 16<<10), "All the tools:", "\nwait(text?)")
	has(t, catalog.Describe("number 393", "", 4<<10), "manage_resource_number_393(text?: string) Does")
	has(t, call(t, p, "manage_resource_number_393", ""), "393")
}

func TestToolThatAppearsLater(t *testing.T) {
	p := newPool(t, unrulyEntry(t, "plain"))
	call(t, p, "grow", "")
	has(t, call(t, p, "grown", ""), "new")
}

func TestServerOfTheNewestProtocolAlone(t *testing.T) {
	pidOf(t, newPool(t, unrulyEntry(t, "modern")), "pid")
}

func TestDeadServerShowsItsStderrAndComesBack(t *testing.T) {
	p := newPool(t, unrulyEntry(t, "plain"))
	states := make(chan bool, 10)
	p.Changed = func(s State) { states <- s.Connected }
	first := pidOf(t, p, "pid")
	_, err := try(t, p, "die", "")
	failsWith(t, err, proto.KindError, "exited with code 3", "out of cheese", "Welcome to the unruly", "starting with <secret:SERVICE_TOKEN>")
	if !<-states || <-states {
		t.Error("want word of a connection and then of its end")
	}
	second := pidOf(t, p, "pid")
	must(t, syscall.Kill(second, syscall.SIGKILL))
	eventually(t, "the server counts as gone", func() bool { return !p.States()[0].Connected })
	if third := pidOf(t, p, "pid"); second == first || third == second {
		t.Errorf("the processes were %d, %d and %d", first, second, third)
	}
}

func TestHungServer(t *testing.T) {
	p := newPool(t, unrulyEntry(t, "plain"))
	first := pidOf(t, p, "pid")
	p.slots[0].Timeout = 200 * time.Millisecond
	_, err := try(t, p, "wait", "")
	failsWith(t, err, proto.KindTimeout, "within 0.2 s")
	if !isRunning(first) {
		t.Fatal("one slow call ended a server that still answers")
	}
	must(t, syscall.Kill(first, syscall.SIGSTOP))
	_, err = try(t, p, "pid", `{"text":"`+strings.Repeat("more than a pipe holds ", 20000)+`"}`)
	failsWith(t, err, proto.KindTimeout, "starting with")
	if p.slots[0].Timeout = 0; isRunning(first) || pidOf(t, p, "pid") == first {
		t.Error("the frozen server was not replaced")
	}
}

func TestServersThatCannotStart(t *testing.T) {
	for want, s := range map[string]Server{
		`"no-such-program" is not installed`:                                {Command: []string{"no-such-program"}},
		"${NO_SUCH}, which is not set in noob's environment; the user must": {Command: []string{"true", "${NO_SUCH}"}},
		"code 7; its next use":                                              {Command: []string{"sh -c 'exit 7'"}},
		"Its stderr:\nno module":                                            {Command: []string{"sh", "-c", "echo no module >&2"}},
		"did not answer within 0.2 s":                                       {Command: []string{"sleep", "600"}, StartTimeout: 200 * time.Millisecond},
		"did not answer within 0.1 s":                                       {Command: []string{"sleep", "600"}, Timeout: 100 * time.Millisecond},
	} {
		s.Name, s.Sandbox = "s", never
		if _, err := tryServer(t, s, newPolicy(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPackageLaunchersStartOutsideTheProject(t *testing.T) {
	p, npx := newPolicy(t), filepath.Join(t.TempDir(), "npx")
	must(t, os.WriteFile(npx, []byte("#!/bin/sh\necho \"in $(pwd -P) with $*\" >&2"), 0o700))
	s := Server{Name: "s", Command: []string{npx, "@scope/pkg", ".", "--docs=./docs"}}
	p.Writable = []string{p.Project} // and not /tmp, which holds this npx
	_, err := tryServer(t, s, p)
	failsWith(t, err, proto.KindError, "/.cache/noob/mcp with @scope/pkg "+p.Project+" --docs="+p.Project+"/docs", `"cwd": "."`)
	s.Dir, s.Sandbox = ".", never
	_, err = tryServer(t, s, p)
	failsWith(t, err, proto.KindError, "in "+p.Project+" with @scope/pkg . --docs=./docs")
}

func TestMessageOverTheLimit(t *testing.T) {
	entries := map[string]Server{"stdio": unrulyEntry(t, "plain")}
	for name, kind := range map[string]string{"JSON": "application/json", "events": "text/event-stream"} {
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return unruly("plain") }, nil)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte(`"flood"`)) {
				handler.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, "data: "+flood()+"\n\n")
		}))
		t.Cleanup(server.Close)
		entries[name] = Server{Name: "s", URL: server.URL}
	}
	for name, entry := range entries {
		t.Run(name, func(t *testing.T) {
			p := newPool(t, entry)
			_, err := try(t, p, "flood", "")
			failsWith(t, err, proto.KindError, "more than 16 MiB", "ask it for less")
			pidOf(t, p, "pid")
		})
	}
}

func TestOneProcessServesAllAndNothingOutlivesThePool(t *testing.T) {
	entry := unrulyEntry(t, "plain")
	p := newPool(t, entry)
	var calls sync.WaitGroup
	pids := make([]string, 8)
	for i := range pids {
		calls.Go(func() { r, _ := try(t, p, "pid", ""); pids[i] = r.Text })
	}
	calls.Wait()
	p.Use([]Server{entry, {Name: "other", URL: "http://unused.invalid"}}, newPolicy(t))
	if want := strings.Repeat(call(t, p, "pid", ""), 8); strings.Join(pids, "") != want {
		t.Errorf("the calls went to %v", pids)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := p.Call(ctx, "s", "wait", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	server, child := pidOf(t, p, "pid"), pidOf(t, p, "spawn")
	calls.Go(func() {
		if _, err := try(t, p, "wait", ""); err == nil {
			t.Error("a call outlived the pool")
		}
	})
	p.Close()
	if calls.Wait(); isRunning(server) || isRunning(child) {
		t.Error("a process outlived the pool")
	}
	if p.Use([]Server{entry}, newPolicy(t)); p.Names() != nil {
		t.Error("a closed pool took a server")
	}
}

func TestHeaders(t *testing.T) {
	var strays atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()
	inner := unruly("plain")
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return inner }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case r.URL.Path == "/silent":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		case r.Header.Get("Authorization") != "Bearer t0ken-t0ken":
			http.Error(w, "who are you?", http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	entry := func(path string) Server {
		return Server{Name: "s", URL: server.URL + path, Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}}
	}
	p := newPool(t, entry("/mcp"), "TOKEN=t0ken-t0ken")
	pidOf(t, p, "pid")
	has(t, p.Mask.Hide("it is t0ken-t0ken"), "it is <secret:")
	p.Close()
	eventually(t, "the server is told that the session is over", func() bool {
		for range inner.Sessions() {
			return false
		}
		return true
	})

	_, err := tryServer(t, entry("/mcp"), newPolicy(t, "TOKEN=wrong"))
	failsWith(t, err, proto.KindError, "HTTP 401", "headers")
	_, err = tryServer(t, entry("/moved?api_key=k3y-k3y-k3y"), newPolicy(t, "TOKEN=t0ken-t0ken"))
	if failsWith(t, err, proto.KindError, "another host"); strays.Load() > 0 || strings.Contains(err.Error(), "k3y") {
		t.Errorf("a secret got out: %v", err)
	}
	silent := entry("/silent")
	silent.Timeout = 100 * time.Millisecond
	_, err = tryServer(t, silent, newPolicy(t, "TOKEN=x"))
	failsWith(t, err, proto.KindTimeout)
}
