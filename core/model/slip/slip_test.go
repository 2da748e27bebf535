package slip

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var testTools = Tools{
	"ls":    {"path": "string"},
	"read":  {"path": "string", "offset": "integer", "limit": "integer"},
	"write": {"path": "string", "content": "string"},
	"edit":  {"path": "string", "old": "string", "new": "string", "all": "boolean"},
	"bash":  {"cmd": "string", "timeout_s": "integer", "background": "boolean", "unsandboxed": "boolean"},
	"grep":  {"pattern": "string", "path": "string", "glob": "string", "ignore_case": "boolean"},
	"glob":  {"pattern": "string"},
	"plan":  {"todos": "array"},
}

func sorted(reasoning, text string) Reply {
	r := Reply{Reasoning: reasoning, Text: text}
	r.SplitThoughts()
	r.FindCalls(Situation{Tools: testTools, Showed: func(string) bool { return false }})
	return r
}

func spell(calls []Call) string {
	var parts []string
	for _, call := range calls {
		call, _ = testTools.Mend(call)
		parts = append(parts, call.Name+" "+call.Args)
	}
	return strings.Join(parts, "; ")
}

const hermes = `<tool_call>{"name":"ls","arguments":{"path":"a"}}</tool_call>`

var leaks = []struct{ name, text, left, calls string }{
	{"Hermes", "Looking.\n" + hermes, "Looking.\n", `ls {"path":"a"}`},
	{"Hermes, twice", hermes + "\n" + hermes + "\n", "", `ls {"path":"a"}; ls {"path":"a"}`},
	{"Hermes, a list", `<tool_call>[{"name":"ls","arguments":{}},{"name":"ls"}]</tool_call>`, "", `ls {}; ls {}`},
	{"Hermes, no closing tag", `<tool_call>{"name":"ls","arguments":{}}`, "", `ls {}`},
	{"Hermes, closed by its opener", "<tool_call>\n{\"name\":\"ls\"}\n<tool_call>\n", "", `ls {}`},
	{"Hermes, a brace short", `<tool_call>{"name":"ls","arguments":{"path":"a"}</tool_call>`, "", `ls {"path":"a"}`},
	{"Hermes, a tag in a value", `<tool_call>{"name":"write","arguments":{"content":"</tool_call>"}}</tool_call>`, "", `write {"content":"</tool_call>"}`},
	{"Hermes, an invented result", hermes + "\n<tool_response>b.txt</tool_response>", "", `ls {"path":"a"}`},
	{"Qwen3-Coder, no opener", "<function=read>\n<parameter=path>\n12\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>", "", `read {"path":"12","limit":5}`},
	{"Qwen3-Coder, one newline a side", "<tool_call>\n<function=write><parameter=content>\n\n  x\n\n</parameter></function></tool_call>", "", `write {"content":"\n  x\n"}`},
	{"Llama", `<function=ls>{"path":"a"}</function>`, "", `ls {"path":"a"}`},
	{"Llama, python tag", `<|python_tag|>{"name":"ls","parameters":{"path":"a"}}`, "", `ls {"path":"a"}`},
	{"bare", ` {"name":"ls","arguments":{}}`, "", `ls {}`},
	{"fenced", "```json\n{\"name\":\"ls\",\"arguments\":\"{\\\"path\\\":\\\"a\\\"}\"}\n```", "", `ls {"path":"a"}`},
	{"GLM", "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value><arg_key>limit</arg_key><arg_value>2</arg_value></tool_call>", "", `read {"path":"a","limit":2}`},
	{"GLM, no pairs", "<tool_call>ls</tool_call>", "", `ls {}`},
	{"Harmony", `<|channel|>commentary to=functions.ls<|message|>{}<|call|>`, "", `ls {}`},
	{"Harmony, after analysis", `<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>commentary to=functions.ls <|constrain|>json<|message|>{"path":"a"}`, "", `ls {"path":"a"}`},
	{"Mistral", `Sure.[TOOL_CALLS]ls[ARGS]{}[TOOL_CALLS]ls[ARGS]{"path":"a"}`, "Sure.", `ls {}; ls {"path":"a"}`},
	{"Mistral, older", `[TOOL_CALLS] [{"name":"ls","arguments":{},"id":"a1b2c3d4e"}]`, "", `ls {}`},
	{"Gemma", `<|tool_call>call:read{path:<|"|>a "b"<|"|>,limit:3}<tool_call|>`, "", `read {"path":"a \"b\"","limit":3}`},
	{"Gemma, plain quotes", `<|tool_call>call:ls{path:"a"}<tool_call|>`, "", `ls {"path":"a"}`},
	{"another agent's names", `<tool_call>{"name":"Read","arguments":{"file_path":"a"}}</tool_call>`, "", `read {"path":"a"}`},
	{"after a thought", "<think>hm</think>\n\n" + hermes, "", `ls {"path":"a"}`},
	{"after an example", "Not `<tool_call>` but:\n```\n" + hermes + "\n```\n" + hermes, "Not `<tool_call>` but:\n```\n" + hermes + "\n```\n", `ls {"path":"a"}`},
}

func TestLeakedCallsAreRecovered(t *testing.T) {
	for _, c := range leaks {
		if r := sorted("", c.text); spell(r.Calls) != c.calls || r.Text != c.left || r.Garbled || r.Mends == nil {
			t.Errorf("%s: calls %s in %+v", c.name, spell(r.Calls), r)
		}
	}
}

var quotations = []string{
	"Like this:\n```\n" + hermes + "\n```",
	"Like this:\n~~~xml\n" + hermes,
	"Like this:\n````\n```\n" + hermes + "\n```\n````",
	"Like this:\n\n    " + hermes,
	"Write `" + hermes + "`",
	"Write ``" + hermes,
	`It said "` + hermes + `"`,
	"> " + hermes,
	hermes + "\nThat is how a call looks.",
	"The <tool_call> tag starts a call.",
	`A call is {"name":"ls","arguments":{}}`,
	"```json\n{\"name\":\"ls\",\"arguments\":{}}\n```\nis an example.",
	`{"name":"ls"}`,
	`{"name":"my-package","arguments":{}}`,
	"Close it with </think> when done.",
	"Use <think>x</think>\nlike so.",
	"[a link](b) and a < b",
}

func TestQuotationsStayText(t *testing.T) {
	for _, text := range quotations {
		if r := sorted("", text); r.Calls != nil || r.Garbled || r.Text != text || r.Mends != nil {
			t.Errorf("%q became %+v", text, r)
		}
	}
	page := "a page with " + hermes
	r := Reply{Text: "The file says:\n" + hermes}
	if r.FindCalls(Situation{Tools: testTools, Showed: func(text string) bool { return strings.Contains(page, text) }}); r.Calls != nil {
		t.Errorf("an echo of a tool's output became %+v", r)
	}
}

func TestUnusableCallsAreGarbled(t *testing.T) {
	for _, text := range []string{
		`<tool_call>{"name":"write","arguments":{"path":"a","content":"ha`,
		`<tool_call>{"name":"ls","arguments":{"path":"a"}`,
		`<tool_call>{"name":"launch","arguments":{}}</tool_call>`,
		"<function=write><parameter=path>a</parameter>",
		hermes + `<tool_call>{"name":"wri`,
	} {
		if r := sorted("", text); r.Calls != nil || !r.Garbled {
			t.Errorf("%q became %+v", text, r)
		}
	}
}

func TestACallInReasoningCountsOnlyAtItsEnd(t *testing.T) {
	if r := sorted("I will look.\n"+hermes+"\n", "\n"); spell(r.Calls) != `ls {"path":"a"}` || r.Reasoning != "I will look.\n" {
		t.Errorf("%+v", r)
	}
	for _, r := range []Reply{sorted(hermes+" No, better not.", ""), sorted(hermes, "No need."), sorted(`{"name":"ls","arguments":{}}`, "")} {
		if r.Calls != nil {
			t.Errorf("%+v", r)
		}
	}
}

var thoughts = [][3]string{
	{"<think>x</think>\n\ny", "x", "y"},
	{"\n<think>x", "x", ""},
	{"<think>\n\n</think>\n\ny", "", "y"},
	{"x\n</think>\n\ny", "x\n", "y"},
	{"So it is four.</think>Four.", "So it is four.", "Four."},
	{"[THINK]x[/THINK]y", "x", "y"},
	{"<|channel>thought\nx<channel|>y", "\nx", "y"},
	{"<think>x</think>y <think>z</think>", "x", "y <think>z</think>"},
	{"<|channel|>analysis<|message|>x<|end|><|start|>assistant<|channel|>final<|message|>y<|return|>", "x", "y"},
}

func TestThoughtsLeaveTheAnswer(t *testing.T) {
	for _, c := range thoughts {
		if r := sorted("", c[0]); r.Reasoning != c[1] || r.Text != c[2] {
			t.Errorf("%q became %+v", c[0], r)
		}
	}
}

func preview(pieces ...string) (reasoning, text string) {
	var p Preview
	for _, piece := range pieces {
		r, t := p.Add(piece)
		reasoning, text = reasoning+r, text+t
	}
	return reasoning, text
}

func TestPreviewNeverShowsACall(t *testing.T) {
	for _, c := range leaks {
		for cut := range len(c.text) {
			if _, shown := preview(c.text[:cut], c.text[cut:]); strings.TrimSpace(shown) != strings.TrimSpace(c.left) {
				t.Fatalf("%s, cut at %d, shows %q", c.name, cut, shown)
			}
		}
	}
	const prose = "a < b, [x] and `<tool_call>`.\n```go\nvar x\n```\nDone."
	if _, shown := preview(strings.Split(prose, "")...); shown != prose {
		t.Errorf("prose is held back: %q", shown)
	}
}

var slips = []struct{ name, args, want string }{
	{"ls", "", `ls {}`},
	{"ls<|channel|>commentary", `{}`, `ls {}`},
	{"ls</arg_value>", `{}`, `ls {}`},
	{"functions.Bash", `{"command":"ls","timeout":120000,"run_in_background":true}`, `bash {"cmd":"ls","timeout_s":120,"background":true}`},
	{"shell", `{"command":["bash","-lc","go test"],"workdir":"a b"}`, `bash {"cmd":"cd 'a b' || exit\ngo test"}`},
	{"shell", `{"command":["echo","it's; x"]}`, `bash {"cmd":"echo 'it'\\''s; x'"}`},
	{"Edit", `{"file_path":"a","old_string":"b","new_string":"c","replace_all":true}`, `edit {"path":"a","old":"b","new":"c","all":true}`},
	{"edit", `{"path":"a","edits":"[{\"oldText\":\"b\nc\",\"newText\":\"\"}]"}`, `edit {"path":"a","old":"b\nc","new":""}`},
	{"read_file", `{"filePath":"a","start_line":10,"end_line":12}`, `read {"path":"a","offset":10,"limit":3}`},
	{"read", `{"path":"a","file":"b"}`, `read {"path":"a","file":"b"}`},
	{"Glob", `{"pattern":"*.go","path":"src"}`, `glob {"pattern":"src/*.go"}`},
	{"Grep", `{"query":"\d+\.go","-i":True,}`, `grep {"pattern":"\\d+\\.go","ignore_case":true}`},
	{"write", "{'path': 'a', content: 'it\\'s\n\\u00e9\\ud83d\\ude00'}", `write {"path":"a","content":"it's\né😀"}`},
	{"bash", `{"cmd":"echo "hi" there"}`, `bash {"cmd":"echo \"hi\" there"}`},
	{"ls", "```json\n{\n// here\n\"path\":\"a\"}\n```", `ls {"path":"a"}`},
	{"ls", `"{\"path\":\"a\"}"`, `ls {"path":"a"}`},
	{"ls", `{"arguments":{"path":"a"}}`, `ls {"path":"a"}`},
	{"ls", `{"path":"a"}}`, `ls {"path":"a"}`},
	{"ls", `{"path":"a"}{"path":"a"}`, `ls {"path":"a"}`},
	{"TodoWrite", `{"todos":"[{\"content\":\"a\"}]"}`, `plan {"todos":[{"content":"a"}]}`},
	// What is right stays byte for byte, and so does what cannot be read with certainty.
	{"write", `{ "content": "[1]", "path": "a" }`, `write { "content": "[1]", "path": "a" }`},
	{"write", `{"path":"a","content":"ha`, `write {"path":"a","content":"ha`},
	{"write", `{"path":"a","content":"b"`, `write {"path":"a","content":"b"`},
	{"write", `{"content":"s = {"a"}"}`, `write {"content":"s = {"a"}"}`},
	{"write", `{"path":"a" "content":"b"}`, `write {"path":"a" "content":"b"}`},
	{"ls", `{"path":"a"}{"path":"b"}`, `ls {"path":"a"}{"path":"b"}`},
	{"launch", `{'a':1}`, `launch {'a':1}`},
}

func TestNamesAndArgumentsAreMended(t *testing.T) {
	for _, c := range slips {
		call, mends := testTools.Mend(Call{c.name, c.args})
		changed := c.args != "" && call != Call{c.name, c.args}
		if got := call.Name + " " + call.Args; got != c.want || changed != (mends != nil) {
			t.Errorf("%s %s became %s, with %v", c.name, c.args, got, mends)
		}
	}
}

func TestNoAliasMeansTwoThings(t *testing.T) {
	unique := func(known []string, aliases map[string]string) {
		names := slices.Clone(known)
		for _, name := range known {
			names = append(names, strings.Fields(aliases[name])...)
		}
		if slices.Sort(names); len(slices.Compact(slices.Clone(names))) != len(names) {
			t.Errorf("a name is there twice: %v", names)
		}
	}
	var tools []string
	for tool, params := range testTools {
		var names []string
		for name := range params {
			names = append(names, name)
		}
		tools = append(tools, tool)
		unique(names, argumentAliases)
	}
	unique(tools, toolAliases)
}

// However a call is cut, mending never makes one that could run.
func TestACutCallIsNeverCompleted(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 300 {
		var content strings.Builder
		for range random.IntN(12) {
			content.WriteString([]string{`"`, "'", "}", "]", ",", ":", `\`, "\n", "a", " ", "é"}[random.IntN(11)])
		}
		args := fmt.Sprintf(`{"path":"a","content":%s}`, quote(content.String()))
		for cut := 1; cut < len(args); cut++ {
			if call, _ := testTools.Mend(Call{"write", args[:cut]}); json.Valid([]byte(call.Args)) {
				t.Fatalf("%s became %s", args[:cut], call.Args)
			}
		}
	}
}

func TestRepeating(t *testing.T) {
	const sentence = "Let me check again. "
	if once, looping := Repeating("Start: "+strings.Repeat(sentence, 300)+"Let me", 4096); !looping || len(once) > len("Start: "+sentence) {
		t.Errorf("%q, %v", once, looping)
	}
	var table strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&table, "| row %d | ok | ok |\n", i)
	}
	for _, honest := range []string{table.String(), strings.Repeat("hello\n", 100), strings.Repeat(sentence, 300) + "Done."} {
		if _, looping := Repeating(honest, 4096); looping {
			t.Errorf("%.60q is taken for a loop", honest)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, c := range leaks {
		f.Add(c.text, uint8(7))
	}
	for _, c := range thoughts {
		f.Add(c[0], uint8(3))
	}
	for _, text := range quotations {
		f.Add(text, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		r := sorted("", text)
		if r.Calls != nil && (r.Garbled || !testTools.knowsAll(r.Calls)) {
			t.Errorf("%+v", r)
		}
		var pieces []string
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			pieces = append(pieces, string(piece))
		}
		wholeThought, wholeText := preview(text)
		if thought, shown := preview(pieces...); thought != wholeThought || shown != wholeText {
			t.Errorf("in pieces it shows %q and %q, and whole %q and %q", thought, shown, wholeThought, wholeText)
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, c := range slips {
		f.Add(c.name, c.args)
	}
	f.Fuzz(func(t *testing.T, name, args string) {
		call, _ := testTools.Mend(Call{name, args})
		if call.Args != args && !json.Valid([]byte(call.Args)) {
			t.Errorf("mended into %s", call.Args)
		}
	})
}

func TestACallThatIsOnlySpokenOfNeverRuns(t *testing.T) {
	for _, text := range []string{"I refuse to send " + hermes, hermes + "\n<tool_response>ok</tool_response>\nThat was only an example."} {
		if r := sorted("", text); r.Calls != nil {
			t.Errorf("%q became %+v", text, r)
		}
	}
	if r := sorted("", "<tool_call> opens a call in this template."); r.Garbled {
		t.Errorf("an answer about the marker became %+v", r)
	}
}

func TestTheWebAndOtherServersUnderOtherNames(t *testing.T) {
	tools := Tools{"websearch": {"url": "string", "query": "string"}, "mcp_call": {"server": "string", "tool": "string", "args": "object"}, "subagent": {"prompt": "string"}}
	for given, want := range map[Call]Call{
		{"WebFetch", `{"link":"a"}`}:                                   {"websearch", `{"url":"a"}`},
		{"web_search", `{"q":"a"}`}:                                    {"websearch", `{"query":"a"}`},
		{"Task", `{"prompt":"a"}`}:                                     {"subagent", `{"prompt":"a"}`},
		{"mcp_call", `{"server_name":"a","tool_name":"b","file":"c"}`}: {"mcp_call", `{"server":"a","tool":"b","file":"c"}`},
	} {
		if got, _ := tools.Mend(given); got != want {
			t.Errorf("%v became %v", given, got)
		}
	}
}
