package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/proto"
	"noob/proto/view"
)

func TestSlipsAndFaultsEndInTheSameStateLiveAndReplayed(t *testing.T) {
	w := newWorld(t,
		mt.Step{Text: "Let me try", Cut: true},
		mt.Say(`<think>look first</think>Reading. <tool_call>{'name':'Read','arguments':{'file_path':'a.txt'}}</tool_call>`),
		mt.Step{},
		mt.Use("str_replace", "path", "a.txt", "old_string", "one", "new_string", "1"),
		mt.Say("Done."))
	w.write("a.txt", "one\n")
	live := w.serve()
	live.turn("go")
	var shown, mends []string
	for _, it := range live.state.Items {
		if !it.Withdrawn && it.Kind != view.Tool {
			shown = append(shown, it.Text())
		}
	}
	for _, mend := range live.state.Mends {
		mends = append(mends, mend.Kind)
	}
	if w.read("a.txt") != "1\n" || fmt.Sprint(shown) != "[go look first Reading.  Done.]" ||
		fmt.Sprint(mends) != "[thinking leaked_call tool_name argument empty_reply tool_name argument argument]" {
		t.Errorf("shown %q, mended %v", shown, mends)
	}
	want := live.state
	live.close()
	resumed := w.serve("--resume", "latest")
	if await[*proto.ContextParts](resumed); !reflect.DeepEqual(resumed.state.Items, want.Items) || !reflect.DeepEqual(resumed.state.Mends, want.Mends) {
		t.Errorf("live:     %+v\nreplayed: %+v", want, resumed.state)
	}
}

func TestExecPrintsARetriedReplyOnce(t *testing.T) {
	w := newWorld(t, mt.Step{Text: "The answer ", Cut: true}, mt.Say("The answer is 4."))
	if got := w.run("", "exec", "-p", "go"); got.stdout != "The answer is 4.\n" || !strings.Contains(got.stderr, "trying again in 0.5 s") {
		t.Errorf("%+v", got)
	}
}

func TestARecoveredCallObeysTheRules(t *testing.T) {
	w := newWorld(t, mt.Say(`[TOOL_CALLS]Bash[ARGS]{"command":"touch ran"}`), mt.Say("ok"))
	w.env = append(w.env, "NOOB_TOOL_RULES=bash=deny")
	wantIn(t, w.run("", "exec", "-p", "go").stderr, "mended: took a call", "forbid bash")
}

// recorder is an endpoint with fixed answers by path, which logs each request.
func recorder(t *testing.T, answers map[string]string) (url string, log func() []string) {
	var mu sync.Mutex
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if requests = append(requests, r.URL.Path+" "+string(body)); answers[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return append([]string(nil), requests...)
	}
}

const saysHi = `{"choices":[{"message":{"content":"hi"}}]}`

func TestAPastedAddressWorksWithOneRequest(t *testing.T) {
	w := newWorld(t)
	url, log := recorder(t, map[string]string{"/v1/chat/completions": saysHi})
	pasted := []string{url, url + "/", url + "/v1/", url + "/v1/chat/completions", url + "/chat/completions/", url + "/v1/models", strings.TrimPrefix(url, "http://")}
	for i, address := range pasted {
		if got := w.run("", "exec", "-p", "go", "--base-url", address); got.stdout != "hi\n" || len(log()) != i+1 {
			t.Errorf("%s: %+v after %d requests", address, got, len(log()))
		}
	}
	w.env = append(w.env, "NOOB_BASE_URL=")
	for address, want := range map[string]string{"api.example.com/v1": "https://", "gpu-box": "http://", "gpu.example.com:8000": "http://", "192.168.1.5": "http://"} {
		wantIn(t, w.run("", "config", "set", "base-url", address).stdout, want+address)
	}
}

func TestOpaqueReasoningSurvivesResume(t *testing.T) {
	for style, c := range map[string][2]string{
		"chat":      {"/v1/chat/completions", `{"choices":[{"message":{"content":"hi","reasoning_details":[{"type":"reasoning.encrypted","data":"SEALED"}]}}]}`},
		"responses": {"/v1/responses", `{"object":"response","output":[{"type":"reasoning","encrypted_content":"SEALED"},{"type":"message","content":[{"text":"hi"}]}]}`},
	} {
		w := newWorld(t)
		url, log := recorder(t, map[string]string{c[0]: c[1]})
		w.env = append(w.env, "NOOB_BASE_URL="+url, "NOOB_API_STYLE="+style)
		for _, model := range []string{"a", "a", "b"} {
			wantIn(t, w.run("", "exec", "-p", "go", "--resume", "s", "--model", model).stdout, "hi")
		}
		if sent := log(); !strings.Contains(sent[1], "SEALED") || strings.Contains(sent[2], "SEALED") {
			t.Errorf("%s: %q", style, sent)
		}
	}
}

func TestImagesAreReadAttachedAndResumed(t *testing.T) {
	w := newWorld(t, mt.Use("read", "path", "wide.gif"), mt.Say("seen"), mt.Say("again"))
	var small, wide bytes.Buffer
	must(t, png.Encode(&small, image.NewGray(image.Rect(0, 0, 3, 2))))
	must(t, gif.Encode(&wide, image.NewGray(image.Rect(0, 0, 3136, 20)), nil))
	w.write("small.png", small.String())
	w.write("wide.gif", wide.String())
	w.run("", "exec", "-p", "look", "--attach", "small.png")
	w.run("", "exec", "-p", "more", "--resume", "latest") // the server checks that the images are sent as before
	var sizes []image.Point
	for _, m := range regexp.MustCompile(`data:image/png;base64,([^"]+)`).FindAllSubmatch(w.server.Last().Fields["messages"], -1) {
		sent, err := png.Decode(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(m[1])))
		must(t, err)
		sizes = append(sizes, sent.Bounds().Size())
	}
	if fmt.Sprint(sizes) != "[(3,2) (1568,10)]" {
		t.Errorf("the images sent are %v", sizes)
	}

	url, log := recorder(t, map[string]string{"/v1/chat/completions": saysHi, "/v1/models": `{"data":[{"id":"m","owned_by":"llamacpp"}]}`, "/props": `{"modalities":{"vision":false}}`})
	w.write("fake.png", "\x00")
	got := w.run("", "exec", "-p", "look", "--attach", "small.png", "--attach", "fake.png", "--base-url", url)
	if wantIn(t, got.stderr, "small.png is an image, and this model cannot see", "fake.png is a binary file"); strings.Contains(fmt.Sprint(log()), "base64") {
		t.Error("a model that cannot see was sent an image")
	}
}

func TestModelListsAndSwitches(t *testing.T) {
	w := newWorld(t)
	url, log := recorder(t, map[string]string{"/v1/chat/completions": saysHi, "/v1/models": `{"data":[
		{"id":"qwen-small","owned_by":"vllm","max_model_len":8192},{"id":"qwen-large","max_model_len":65536}]}`})
	w.env = append(w.env, "NOOB_BASE_URL=")
	c := w.serve("--model", "from-a-flag")
	await[*proto.ModelOffer](c)
	wantIn(t, c.slash("/model connect "+url), "vLLM at "+url+"/v1\n* qwen-small · window 8192\n  qwen-large · window 65536")
	if c.state.Offer != nil || c.state.Context.Window != 8192 {
		t.Errorf("%+v", c.state)
	}
	wantIn(t, c.slash("/model qwen"), "error: ", "fits several models")
	wantIn(t, c.slash("/model llama"), "error: ", "no model")
	wantIn(t, c.slash("/model LARGE"), "now qwen-large")
	c.turn("go")
	if wantIn(t, log()[len(log())-1], `"model":"qwen-large"`); c.state.Session.Model != "qwen-large" || c.state.Context.Window != 65536 {
		t.Errorf("%+v", c.state)
	}
	wantIn(t, w.run("", "model", "list").stdout, "* qwen-large")
}

func TestDoctorGivesARemedyForEachFailure(t *testing.T) {
	w := newWorld(t, mt.Use("ls"), mt.Say(`<tool_call>ls</tool_call>`), mt.Fail(400, "failed to parse grammar"),
		mt.Fail(400, "unknown field stream_options"), mt.Use("ls"))
	doctor := func(code int, args string, want ...string) {
		t.Helper()
		w.server.NewConversation()
		got := w.run("", append([]string{"doctor"}, strings.Fields(args)...)...)
		if wantIn(t, got.stdout, want...); got.code != code || strings.Contains(got.stdout, "dummy-") {
			t.Errorf("%+v", got)
		}
		for line := range strings.Lines(got.stdout) {
			if !regexp.MustCompile(`^(ok    \w|(warn|FAIL)  \w.*; )`).MatchString(line) {
				t.Errorf("no verdict or no remedy in %q", line)
			}
		}
	}
	doctor(0, "", "ok    config", "ok    endpoint: "+w.server.URL+" answers", " key", " model", "warn  window", " slots", " tool calling", " sandbox", " prompt")
	doctor(0, "--check-llm", "ok    tool calling: the model called ls")
	doctor(0, "--check-llm", "warn  tool calling: it works with mending")
	doctor(1, "--check-llm", "FAIL  tool calling", "into a grammar")
	doctor(0, "--check-llm", "warn  tool calling: it works, but the server refuses optional fields")
	doctor(1, "--base-url ftp://x", "FAIL  config")

	closed := httptest.NewServer(nil)
	closed.Close()
	doctor(1, "--base-url "+closed.URL, "FAIL  endpoint: cannot reach")
	w.env = append(w.env, "NOOB_API_KEY=dummy-wrong-0123456789")
	doctor(1, "--base-url "+w.locked(), "FAIL  key")

	w.env = append(w.env, "NOOB_BASE_URL=", "NOOB_CTX=4096", "NOOB_MEND=maybe")
	w.write("AGENTS.md", strings.Repeat("A rule. ", 3000))
	doctor(1, "", "FAIL  config: environment: NOOB_MEND takes on or off", "FAIL  endpoint: no endpoint is set", "over 16 KiB", "FAIL  prompt")
}

func TestTokensExitCodes(t *testing.T) {
	w := newWorld(t)
	url, _ := recorder(t, map[string]string{"/tokenize": `{"tokens":[1,2]}`})
	w.write("a", "x\n")
	if got := w.run("", "tokens", "gone", "a", "--base-url", url); got.code != 1 || !strings.Contains(got.stderr, "cannot count gone") || !strings.Contains(got.stdout, "\na ") {
		t.Errorf("%+v", got)
	}
	if got := w.run("", "tokens", "a"); got.code != 1 || !strings.Contains(got.stderr, "no /tokenize route") {
		t.Errorf("%+v", got)
	}
	w.env = append(w.env, "NOOB_BASE_URL=")
	if got := w.run("", "tokens", "a"); got.code != 2 {
		t.Errorf("%+v", got)
	}
}

func TestConfigCommand(t *testing.T) {
	w := newWorld(t)
	config := func(stdin string, args ...string) string {
		got := w.run(stdin, append([]string{"config"}, args...)...)
		return fmt.Sprint(got.code, " ", got.stdout, got.stderr)
	}
	wantIn(t, config("", "init"), "0 wrote ")
	wantIn(t, config("", "set", "ctx", "8192"), "0 ctx = 8192")
	wantIn(t, config("", "set", "NOOB_MEND=off"), "0 mend = off")
	wantIn(t, config("", "set", "llama-args", "--threads", "2"), "0 llama-args = --threads 2")
	wantIn(t, config(dummyKey+"\r\n", "set", "api-key"), "0 api-key = (set)")
	before := w.read(w.config(".env"))
	wantIn(t, config("", "init"), "0 ", "exists already")
	wantIn(t, config("", "set", "ctx", "many"), "1 noob: NOOB_CTX takes a whole number")
	wantIn(t, config("", "set", "ctx"), "1 noob: ctx needs a value")
	wantIn(t, config("", "unset", "colour"), "1 noob: there is no setting")
	if info, _ := os.Stat(w.config(".env")); w.read(w.config(".env")) != before || info.Mode() != 0o600 || strings.Contains(config("", "show"), dummyKey) {
		t.Errorf("mode %v:\n%s", info.Mode(), w.read(w.config(".env")))
	}
	wantIn(t, before, "# NOOB_CTX=131072\n", "\nNOOB_API_KEY="+dummyKey+"\n")
	wantIn(t, config("", "show"), "8192 (file)", "(environment)")
	wantIn(t, config("", "unset", "ctx"), "0 ctx is back to its default")
}

func TestAnImageOutsideTheProjectCanBeMentioned(t *testing.T) {
	w := newWorld(t, mt.Say("seen"))
	var shot bytes.Buffer
	must(t, png.Encode(&shot, image.NewGray(image.Rect(0, 0, 3, 2))))
	w.write(w.home+"/shot.png", shot.String())
	w.write(w.home+"/.ssh/key.png", shot.String())
	c := w.serve()
	var found, hidden proto.Paths
	_ = c.request(&proto.FileSearch{Query: "~/shot.png"}, &found)
	_ = c.request(&proto.FileSearch{Query: "~/.ssh/key.png"}, &hidden)
	c.send(&proto.PromptSubmit{Text: "look", Files: append(found.Paths, "~/.ssh/key.png")})
	if await[*proto.TurnEnd](c); len(hidden.Paths) > 0 || bytes.Count(w.server.Last().Fields["messages"], []byte("data:image/png")) != 1 {
		t.Errorf("found %v and %v:\n%s", found, hidden, c.log())
	}
}

func TestListedSettingsHideTheSecretsInThem(t *testing.T) {
	w := newWorld(t)
	w.write(w.config(".env"), "NOOB_LLAMA_ARGS=--api-key dummy-0123456789abcdef -t 2\nNOOB_SEARXNG_URL=http://me:dummy-password@localhost:1\n")
	for _, listed := range []string{w.run("", "config", "show").stdout, w.serve().slash("/config")} {
		if wantIn(t, listed, "-t 2", "localhost:1"); strings.Contains(listed, "dummy-") {
			t.Errorf("a secret is listed:\n%s", listed)
		}
	}
}
