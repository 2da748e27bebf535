package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"noob/core/config"
	"noob/core/model"
	"noob/core/policy"
	"noob/core/session"
	"noob/core/tool"
	"noob/proto"
)

type quietHost struct {
	url      string
	settings *config.Settings
}

func (quietHost) Emit(proto.Event)                                   {}
func (quietHost) Ask(context.Context, string) bool                   { return false }
func (h quietHost) Settings() *config.Settings                       { return h.settings }
func (quietHost) Window() int                                        { return 1 << 17 }
func (quietHost) Change(_ context.Context, _ *tool.Call, run func()) { run() }
func (h quietHost) Endpoint(context.Context) (model.Endpoint, error) {
	return model.Endpoint{BaseURL: h.url, Model: "m"}, nil
}

// streamCalls has the model stream these calls, and hold its reply open until the first read has the file.
// The file then changes, which shows in every read that did not start early.
func streamCalls(t *testing.T, cutFirstReply bool, calls ...[2]string) (results []string) {
	dir, settings := policy.Real(t.TempDir()), &config.Settings{ToolCaps: true, ReadDedup: true}
	put := func(text string) {
		if err := os.WriteFile(filepath.Join(dir, "f"), []byte(text), 0o644); err != nil {
			t.Error(err)
		}
	}
	put("early")
	loaded, requests := make(chan struct{}, 16), 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; requests > 1 {
			fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"content\":\"done\"},\"finish_reason\":\"stop\"}]}\n\n")
			return
		}
		for i, call := range calls {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"tool_calls\":[{\"index\":%d,\"id\":\"c%[1]d\",\"function\":{\"name\":%q,\"arguments\":%q}}]}}]}\n\n", i, call[0], call[1])
		}
		w.(http.Flusher).Flush()
		select {
		case <-loaded:
		case <-r.Context().Done():
		}
		if !cutFirstReply {
			put("late")
			fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"tool_calls\"}]}\n\n")
		}
	}))
	defer server.Close()
	tools := &tool.Set{
		Policy: policy.New(dir, t.TempDir(), settings, []string{"HOME=" + t.TempDir()}), Settings: settings, Mask: &policy.Mask{},
		Fill: func() (int, int, int) { loaded <- struct{}{}; return 0, 1 << 17, 0 }, // read asks for it once it has the text
	}
	s := &session.Session{Prefix: &model.Prefix{Tools: coreTools()}}
	s.Forget()
	client := model.NewClient()
	client.Backoff[0] = 0
	a := New(quietHost{server.URL, settings}, client, s, tools)
	a.Append(session.PromptItem("go", ""))
	if err := a.Answer(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, it := range s.Items {
		if it.Role == model.Tool {
			results = append(results, strings.TrimPrefix(strings.TrimSpace(it.Text), "f lines 1-1 of 1\n"))
		}
	}
	return append(results, strings.TrimPrefix(strings.TrimSpace(tools.Run(t.Context(), tools.Prepare(model.Call{Name: "read", Args: `{"path":"f"}`}, false)).Text), "f lines 1-1 of 1\n"))
}

func TestReadsStartWhileTheReplyStreamsButNeverPastAChange(t *testing.T) {
	read := [2]string{"read", `{"path":"f"}`}
	got := streamCalls(t, false, read, [2]string{"write", `{"path":"g","content":"new"}`}, read)
	if fmt.Sprint(got[:3]) != "[early wrote g (1 line) late]" {
		t.Errorf("%q", got)
	}
}

func TestAnEarlyReadOfALostReplyLeavesNoTrace(t *testing.T) {
	if got := streamCalls(t, true, [2]string{"read", `{"path":"f"}`}); fmt.Sprint(got) != "[early]" { // not "unchanged"
		t.Errorf("%q", got)
	}
}
