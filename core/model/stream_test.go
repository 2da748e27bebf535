package model

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"noob/proto"
)

// outcome reads a stream, and spells the reply and whether the screen agrees with it.
func outcome(style string, body io.Reader) string {
	var sent []proto.Event
	a := newAssembler(&screen{emit: func(e proto.Event) { sent = append(sent, e) }}, true, 0)
	if failure := formats[style].read(a, body); failure != nil {
		return "error: " + failure.Cause
	}
	r := a.finished(NewTranscript(testPrefix), dialect{model: "m"})
	var parts []string
	add := func(condition bool, format string, args ...any) {
		if condition {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(r.Item.Reasoning != "", "thinks %q", r.Item.Reasoning)
	add(r.Item.Text != "", "says %q", r.Item.Text)
	ids := map[string]bool{"": true}
	for _, call := range r.Item.Calls {
		add(true, "%s %s", call.Name, call.Args)
		add(ids[call.ID], "BAD ID")
		ids[call.ID] = true
	}
	add(r.CutOff, "cut off")
	add(r.Garbled, "garbled")
	if u := r.Usage; u != nil {
		add(true, "%d+%d", u.Prompt, u.Completion)
		add(!u.CacheUnknown, "%d cached", u.CachedPrompt)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	reasoning, text := onScreen(sent)
	add(squeeze(reasoning) != squeeze(r.Item.Reasoning) || squeeze(text) != squeeze(r.Item.Text), "BAD SCREEN %q %q", reasoning, text)
	return strings.Join(parts, "; ")
}

func calls(finish string, pieces ...string) string {
	for i, piece := range pieces {
		pieces[i] = `{"tool_calls":[` + piece + `]}`
	}
	return deltas(finish, pieces...)
}

const (
	listA      = `ls {"path":"a"}`
	listBoth   = `ls {"path":"a"}; ls {"path":"b"}`
	incomplete = "error: the reply ended before it was complete"
	wholeA     = `"function":{"name":"ls","arguments":"{\"path\":\"a\"}"}`
	wholeB     = `"function":{"name":"ls","arguments":"{\"path\":\"b\"}"}`
	opening    = `"function":{"name":"ls","arguments":"{\"path\":"}`
)

type stream struct{ name, style, body, want string }

var constructed = []stream{
	{"no index", Chat, calls("stop", `{"id":"a",`+opening+`}`, `{"id":"b",`+opening+`}`, `{"function":{"arguments":"\"b\"}"}}`, `{"id":"a","function":{"arguments":"\"a\"}"}}`), listBoth},
	{"one index, new ids", Chat, calls("tool_calls", `{"index":0,"id":"a",`+wholeA+`}`, `{"index":0,"id":"b",`+wholeB+`}`), listBoth},
	{"one index, no ids", Chat, calls("tool_calls", `{"index":0,`+wholeA+`}`, `{"index":0,`+wholeB+`}`), listBoth},
	{"one id", Chat, calls("tool_calls", `{"index":0,"id":"a",`+wholeA+`}`, `{"index":1,"id":"a",`+wholeB+`}`), listBoth},
	{"empty and null later", Chat, calls("tool_calls", `{"index":0,"id":"a",`+opening+`}`, `{"index":0,"id":"","function":{"name":null,"arguments":"\"a\"}"}}`,
		`{"index":0,"function":{"name":"ls","arguments":""}}`), listA},
	{"arguments as an object", Chat, calls("tool_calls", `{"index":0,"function":{"name":"ls","arguments":{"path":"a"}}}`), listA},
	{"empty arguments", Chat, calls("tool_calls", `{"index":0,"function":{"name":"ls","arguments":""}}`), "ls {}"},
	{"polluted name", Chat, calls("tool_calls", `{"index":0,"function":{"name":"ls<|channel|>commentary","arguments":"{}"}}`), "ls {}"},
	{"a finish that promises calls", Chat, words("tool_calls", "hi"), `says "hi"`},
	{"capped", Chat, calls("length", `{"index":0,`+opening+`}`), `ls {"path":; cut off`},
	{"a leak over many pieces", Chat, words("stop", "Sé: ", "<tool", "_call>{\"name\":\"ls\",", `"arguments":{"path":"a"}}</tool_`, "call>"), `says "Sé: "; ` + listA},
	{"a capped leak", Chat, words("length", `<tool_call>{"name":"l`), `says "<tool_call>{\"name\":\"l"; cut off; garbled`},
	{"a call in reasoning", Chat, deltas("stop", `{"reasoning":"so: <tool_call>ls</tool_call>"}`), `thinks "so: "; ls {}`},
	{"a leak beside a real call", Chat, deltas("stop", `{"content":"<tool_call>ls</tool_call>"}`, `{"tool_calls":[{`+wholeA+`}]}`), `says "<tool_call>ls</tool_call>"; ` + listA},
	{"think tags", Chat, words("stop", "<thi", "nk>x</th", "ink>\n", "y"), `thinks "x"; says "y"`},
	{"only a closing tag", Chat, words("stop", "x\n", "</think>", "y"), `thinks "x\n"; says "y"`},
	{"reasoning under both names", Chat, deltas("stop", `{"reasoning":"x","reasoning_content":"x","content":null}`), `thinks "x"`},
	{"usage after the finish", Chat, events(`{"choices":[{"delta":{"content":"a"},"finish_reason":""}]}`, `{"choices":[{"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":1,"prompt_cache_hit_tokens":4}}`, "[DONE]"), `says "a"; 9+1; 4 cached`},
	{"comments and CRLF", Chat, strings.ReplaceAll(": ping\n\n"+fine, "\n", "\r\n"), `says "fine"`},
	{"not streamed", Chat, "\n{\n\"choices\":[{\"message\":{\"content\":\"a\"}}]}", `says "a"`},
	{"an error event", Chat, words("", "a") + events(`{"error":{"message":"boom"}}`), "error: the server reported an error: boom"},
	{"an error string", Chat, events(`{"error":"boom"}`), "error: the server reported an error: boom"},
	{"a top-level error", Chat, events(`{"object":"error","message":"boom"}`), "error: the server reported an error: boom"},
	{"an error line", Chat, "error: {\"message\":\"boom\"}\n\ndata: [DONE]\n\n", "error: the server reported an error: boom"},
	{"no finish", Chat, calls("", `{`+wholeA+`}`) + deltas("", `{}`), incomplete},
	{"aborted", Chat, words("abort", "a"), incomplete},
	{"nothing", Chat, "", incomplete},
	{"a web page", Chat, "<html>hi</html>", "error: the server's answer is not that of a model server: <html>hi</html>"},

	{"Ollama", Ollama, ollamaCalling, `thinks "x"; says "y"; ` + listBoth + "; 9+2; 4 cached"},
	{"Ollama, capped", Ollama, `{"message":{"content":"y"},"done":true,"done_reason":"length"}`, `says "y"; cut off; 0+0`},
	{"Ollama, cut", Ollama, `{"message":{"content":"y"},"done":false}` + "\n", incomplete},
	{"Ollama, a late error", Ollama, `{"message":{"content":"y"}}` + "\n" + `{"error":"boom"}`, "error: the server reported an error: boom"},

	{"Responses", Responses, responsesCalling, `thinks "x"; says "y"; ` + listA + "; 9+2; 4 cached"},
	{"Responses, not streamed", Responses, `{"object":"response","status":"incomplete","error":null,"output":[` + outputMessage + `]}`, `says "y"; cut off`},
	{"Responses, cut", Responses, events(`{"type":"response.output_item.done","item":` + outputCall + `}`), incomplete},
	{"Responses, failed", Responses, events(`{"type":"response.failed","response":{"error":{"message":"boom"}}}`), "error: the server reported an error: boom"},
}

const (
	ollamaCalling = `{"message":{"role":"assistant","content":"","thinking":"x"},"done":false}
{"message":{"content":"y","tool_calls":[{"id":"c1","function":{"index":0,"name":"ls","arguments":{"path":"a"}}},{"function":{"name":"ls","arguments":{"path":"b"}}}]},"done":false}
{"message":{"content":""},"done":true,"done_reason":"stop","prompt_eval_count":9,"prompt_eval_cached_count":4,"eval_count":2}
`
	outputReasoning = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"x"}],"encrypted_content":"SEALED"}`
	outputMessage   = `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"y"}]}`
	outputCall      = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"ls","arguments":"{\"path\":\"a\"}"}`
)

var responsesCalling = "event: response.created\n" + events(`{"type":"response.created","response":{"object":"response"}}`,
	`{"type":"response.reasoning_summary_text.delta","delta":"x"}`, `{"type":"response.output_item.done","item":`+outputReasoning+`}`,
	`{"type":"response.output_text.delta","delta":"y"}`, `{"type":"response.output_item.done","item":`+outputMessage+`}`,
	`{"type":"response.function_call_arguments.delta","delta":"{"}`, `{"type":"response.output_item.done","item":`+outputCall+`}`,
	`{"type":"response.completed","response":{"status":"completed","usage":{"input_tokens":9,"output_tokens":2,"input_tokens_details":{"cached_tokens":4}}}}`)

// allStreams adds what a real llama-server sent.
func allStreams(t testing.TB) []stream {
	all := slices.Clone(constructed)
	for _, s := range []stream{
		{"llama-chat.sse", Chat, "", `thinks "Où?"; says "Looking."; ls {"path": "a"}; 21+7; 0 cached`},
		{"llama-responses.sse", Responses, "", `thinks "Où?"; says "Looking."; ls {"path": "a"}; 21+7; 20 cached`},
	} {
		body, err := os.ReadFile("testdata/" + s.name)
		if err != nil {
			t.Fatal(err)
		}
		s.body = string(body)
		all = append(all, s)
	}
	return all
}

// The cuts are all single ones, all at once, and random sets.
func TestStreamsHoldHoweverTheyAreSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, s := range allStreams(t) {
		t.Run(s.name, func(t *testing.T) {
			check := func(cuts ...int) {
				var chunks []io.Reader
				slices.Sort(cuts)
				for i, start := range append([]int{0}, cuts...) {
					chunks = append(chunks, strings.NewReader(s.body[start:append(cuts, len(s.body))[i]]))
				}
				if got := outcome(s.style, io.MultiReader(chunks...)); got != s.want {
					t.Fatalf("cut at %v:\ngot  %s\nwant %s", cuts, got, s.want)
				}
			}
			for cut := range len(s.body) + 1 {
				check(cut)
			}
			for range 50 {
				check(random.Perm(len(s.body))[:random.IntN(min(len(s.body), 40)+1)]...)
			}
			if got := outcome(s.style, iotest.OneByteReader(strings.NewReader(s.body))); got != s.want {
				t.Errorf("byte by byte: %s", got)
			}
		})
	}
}

func TestAStreamThatEndsEarlyGivesNoHalfReply(t *testing.T) {
	for _, s := range allStreams(t) {
		whole, _, _ := strings.Cut(s.want, "; 9+") // the usage may come after the finish
		if strings.HasSuffix(s.name, ".sse") {
			whole = s.want[:strings.LastIndex(s.want, "}")+1]
		}
		for end := range len(s.body) {
			if got := outcome(s.style, strings.NewReader(s.body[:end])); !strings.HasPrefix(got, "error: ") && !strings.HasPrefix(got, whole) {
				t.Fatalf("%s, ending at %d: %s", s.name, end, got)
			}
		}
	}
}

func fuzzFormat(f *testing.F, style string) {
	for _, s := range allStreams(f) {
		if s.style == style {
			f.Add(s.body)
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		whole, split := outcome(style, strings.NewReader(body)), outcome(style, iotest.OneByteReader(strings.NewReader(body)))
		bothFail := strings.HasPrefix(whole, "error: ") && strings.HasPrefix(split, "error: ")
		if (whole != split && !bothFail) || (strings.Contains(whole, "BAD ") && !strings.Contains(body, "BAD")) {
			t.Errorf("whole: %s\nsplit: %s", whole, split)
		}
	})
}

func FuzzChatStream(f *testing.F)      { fuzzFormat(f, Chat) }
func FuzzResponsesStream(f *testing.F) { fuzzFormat(f, Responses) }
func FuzzOllamaStream(f *testing.F)    { fuzzFormat(f, Ollama) }
