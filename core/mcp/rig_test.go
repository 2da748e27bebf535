package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"noob/core/config"
	"noob/core/policy"
)

// The test binary is also a server that misbehaves on request.
func TestMain(m *testing.M) {
	if os.Getenv("UNRULY_SERVER") == "" {
		os.Exit(m.Run())
	}
	fmt.Println("Welcome to the unruly server\n{\"level\":\"info\"}")
	fmt.Fprintln(os.Stderr, "starting with", os.Getenv("SERVICE_TOKEN"))
	_ = unruly(os.Getenv("UNRULY_SERVER")).Run(context.Background(), &sdk.StdioTransport{})
}

func unruly(manner string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "unruly"}, &sdk.ServerOptions{PageSize: 37})
	add := func(name string, run func(ctx context.Context) string) {
		tool := &sdk.Tool{Name: name, Description: "Does " + name + ". " + strings.Repeat("It is a fine tool. ", 20), InputSchema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`)}
		server.AddTool(tool, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx)}}}, nil
		})
	}
	add("pid", func(context.Context) string { return strconv.Itoa(os.Getpid()) })
	add("wait", func(ctx context.Context) string { <-ctx.Done(); return "" })
	add("flood", func(context.Context) string { fmt.Println(flood()); return "" })
	add("grow", func(context.Context) string { add("grown", func(context.Context) string { return "new" }); return "" })
	add("die", func(context.Context) string { fmt.Fprintln(os.Stderr, "out of cheese"); os.Exit(3); return "" })
	add("spawn", func(context.Context) string {
		child := exec.Command("sleep", "600")
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		_ = child.Start()
		return strconv.Itoa(child.Process.Pid)
	})
	for i := 0; manner == "many" && i < 394; i++ {
		add(fmt.Sprintf("manage_resource_number_%03d", i), func(context.Context) string { return strconv.Itoa(i) })
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if manner == "modern" && method == "initialize" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"}
			}
			return next(ctx, method, req)
		}
	})
	return server
}

// flood is written past the SDK, which takes seconds to encode so much.
func flood() string { return strings.Repeat("x", 17<<20) }

func unrulyEntry(t *testing.T, manner string) Server {
	self, err := os.Executable()
	must(t, err)
	return Server{Name: "s", Command: []string{self}, Sandbox: never, Env: map[string]string{"UNRULY_SERVER": manner, "SERVICE_TOKEN": "tok-4f9a8b7c6d5e"}}
}

func newPolicy(t *testing.T, environ ...string) *policy.Policy {
	return policy.New(policy.Real(t.TempDir()), t.TempDir(), &config.Settings{}, append(environ, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir()))
}

func newPool(t *testing.T, s Server, environ ...string) *Pool {
	p := &Pool{Mask: new(policy.Mask)}
	p.Use([]Server{s}, newPolicy(t, environ...))
	t.Cleanup(p.Close)
	return p
}

func try(t *testing.T, p *Pool, tool, args string) (Result, error) {
	return p.Call(t.Context(), "s", tool, json.RawMessage(args), func(string) {})
}

func call(t *testing.T, p *Pool, tool, args string) string {
	t.Helper()
	r, err := try(t, p, tool, args)
	must(t, err)
	return r.Text
}

func pidOf(t *testing.T, p *Pool, tool string) int {
	t.Helper()
	pid, err := strconv.Atoi(call(t, p, tool, ""))
	must(t, err)
	return pid
}

func isRunning(pid int) bool { return syscall.Kill(pid, 0) == nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func failsWith(t *testing.T, err error, kind string, parts ...string) {
	t.Helper()
	failure, ok := errors.AsType[*Failure](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("want a failure of kind %s, got %#v", kind, err)
	}
	has(t, err.Error(), parts...)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

func tryServer(t *testing.T, s Server, within *policy.Policy) ([]Tool, error) {
	p := &Pool{Mask: new(policy.Mask)}
	p.Use(nil, within)
	return p.Try(t.Context(), s)
}
