package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"noob/core/mcp/mcptest"
	"noob/proto"
)

func TestReferenceServer(t *testing.T) {
	for _, transport := range []string{"stdio", "streamableHttp", "sse"} {
		t.Run(transport, func(t *testing.T) {
			s := Server{Name: "s", Command: mcptest.Everything(t), Timeout: maxTimeout}
			if transport != "stdio" {
				s.Command, s.URL = nil, mcptest.Listen(t, transport).URL
			}
			p := newPool(t, s)
			if p.States()[0].Connected {
				t.Fatal("it connected before it was used")
			}
			catalog, err := p.Connect(t.Context(), "s")
			must(t, err)
			has(t, catalog.Describe("", "", 6<<10), "echo(message: string) Echoes", "get-sum(a: number, b: number)")
			has(t, catalog.Describe("get_sum", "", 6<<10), `"required":["a","b"]`)

			has(t, call(t, p, "get-sum", `{"a":"2","b":40}`), "42")
			has(t, call(t, p, "get-resource-links", `{"count":1}`), "](demo://")
			has(t, call(t, p, "get-resource-reference", `{}`), "plaintext resource")
			has(t, call(t, p, "get-structured-content", `{"location":"Chicago"}`), "temperature")
			if r, err := try(t, p, "get-tiny-image", ""); err != nil || !bytes.HasPrefix(r.Image, []byte("\x89PNG")) || len(r.Text) > 300 {
				t.Errorf("the image came as %q, %v", r.Text, err)
			}
			_, err = try(t, p, "get-sum", `{"a":1}`)
			failsWith(t, err, proto.KindInvalidArgument, `"b"`, "get-sum(a: number, b: number)")
			_, err = try(t, p, "sum", `{}`)
			failsWith(t, err, proto.KindNotFound, "get-sum(")

			var reports atomic.Int32
			_, err = p.Call(t.Context(), "s", "trigger-long-running-operation", json.RawMessage(`{"duration":0.6,"steps":6}`), func(string) { reports.Add(1) })
			if err != nil || reports.Load() == 0 {
				t.Errorf("%d reports of progress, %v", reports.Load(), err)
			}

			var calls sync.WaitGroup
			for i := range 16 {
				calls.Go(func() {
					if r, err := try(t, p, "echo", fmt.Sprintf(`{"message":%d}`, i)); err != nil || r.Text != fmt.Sprint("Echo: ", i) {
						t.Errorf("call %d got %q, %v", i, r.Text, err)
					}
				})
			}
			calls.Wait()
		})
	}
}

func TestServerGetsOnlyTheSecretsThatItsEntryNames(t *testing.T) {
	env := map[string]string{"WANTED": "${GITHUB_TOKEN}", "DB_PASSWORD": "correct-horse-9", "LEVEL": "${LEVEL:-debug}"}
	p := newPool(t, Server{Name: "s", Command: mcptest.Everything(t), Env: env, Timeout: maxTimeout},
		"NOOB_API_KEY=sk-noob", "AWS_SECRET_ACCESS_KEY=aws", "GITHUB_TOKEN=ghp_a1b2c3d4e5f6g7h8i9j0", "EDITOR=ed", "DISPLAY=:7", "DB=pg://u:pw@db/x")
	got := call(t, p, "get-env", "")
	has(t, got, `"WANTED": "<secret:WANTED>"`, `"DB_PASSWORD": "<secret:DB_PASSWORD>"`, `"LEVEL": "debug"`, `"EDITOR": "ed"`, `"DISPLAY": ":7"`, `"pg://db/x"`)
	for _, secret := range []string{"NOOB_API_KEY", "AWS_", "GITHUB_TOKEN", "ghp_", "horse"} {
		if strings.Contains(got, secret) {
			t.Errorf("%s shows in:\n%s", secret, got)
		}
	}
}

func TestRestartedHTTPServerIsJoinedAgain(t *testing.T) {
	server := mcptest.Listen(t, "streamableHttp")
	p := newPool(t, Server{Name: "s", URL: server.URL, Timeout: maxTimeout})
	has(t, call(t, p, "echo", `{"message":"one"}`), "one")
	server.Stop()
	server.Start()
	has(t, call(t, p, "echo", `{"message":"two"}`), "two")
	server.Stop()
	_, err := try(t, p, "echo", `{"message":"three"}`)
	failsWith(t, err, proto.KindError, `"s" failed`)
	if p.States()[0].Connected {
		t.Error("it still counts as connected")
	}
}
