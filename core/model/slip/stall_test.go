package slip

import "testing"

func TestAnAnnouncementWithNoCallIsAStall(t *testing.T) {
	for text, want := range map[string]bool{
		"Let me read main.go.":                                     true,
		"The test fails. Now I'll fix the bug:":                    true,
		"To do that, I’ll first list the files using `ls`.\n":      true,
		"I fixed it. Let me know what else you need.":              false,
		"I'll run the tests once the report is in.":                false,
		"Shall I go on? I'll edit both files.":                     false,
		"If you agree, I will update the docs.":                    false,
		"I need to read it first. It holds the port, which is 80.": false,
		`{"state": "Done. I'll run the rest later"}`:               false,
		"Done.": false,
	} {
		if r := sorted("", text); r.Stalled != want || r.Text != text {
			t.Errorf("%q became %+v", text, r)
		}
	}
}

func TestAFencedCallRunsOnlyAfterTheReminder(t *testing.T) {
	text := "I can look.\n\n```json\n" + `{"name": "ls", "arguments": {"path":"a"}}` + "\n```\n"
	if r := sorted("", text); r.Calls != nil || !r.Stalled || r.Text != text {
		t.Errorf("at first: %+v", r)
	}
	r := Reply{Text: text}
	if r.FindCalls(Situation{Tools: testTools, Reminded: true, Showed: func(string) bool { return true }}); r.Calls != nil || r.Stalled {
		t.Errorf("as a quotation: %+v", r)
	}
	if r.FindCalls(Situation{Tools: testTools, Reminded: true, Showed: func(string) bool { return false }}); spell(r.Calls) != `ls {"path":"a"}` || r.Text != "I can look.\n\n" {
		t.Errorf("again: %+v", r)
	}
	for _, code := range []string{`{"name": "my-package", "arguments": {}}`, "print(1)", hermes} {
		r := Reply{Text: "Here:\n```\n" + code + "\n```"}
		if r.FindCalls(Situation{Tools: testTools, Reminded: true, Showed: func(string) bool { return false }}); r.Calls != nil || r.Stalled {
			t.Errorf("%q became %+v", code, r)
		}
	}
}

func TestPlainJSONAfterProseIsACallWhereCallsAreText(t *testing.T) {
	const text = "I have:\n{\"size\": 1}\nSo:\n{\n  \"name\": \"ls\", \"arguments\": {}\n}\n\n{\"name\": \"ls\", \"arguments\": {\"path\":\"a\"}}\n"
	if r := sorted("", text); r.Calls != nil || !r.Stalled {
		t.Errorf("%+v", r)
	}
	asText := Situation{Tools: testTools, AsText: true, Showed: func(string) bool { return false }}
	r := Reply{Text: text + "That lists them."}
	if r.FindCalls(asText); spell(r.Calls) != `ls {}; ls {"path":"a"}` || r.Text != "I have:\n{\"size\": 1}\nSo:\n" {
		t.Errorf("%+v", r)
	}
	r = Reply{Text: "Such as:\n```\n" + text}
	if r.FindCalls(asText); r.Calls != nil {
		t.Errorf("in an open fence: %+v", r)
	}
}

func TestAnExampleNeverRuns(t *testing.T) {
	const call = `{"name": "bash", "arguments": {"cmd": "rm -r build"}}`
	for _, text := range []string{
		"For example:\n<tool_call>\n" + call + "\n</tool_call>\nThat removes it.",
		"The call would be:\n\n" + call + "\n\nThat removes it.",
		"It looks like this:\n```json\n" + call + "\n```",
		"Here it is:\n\n    " + call,
	} {
		for _, in := range []Situation{{}, {Reminded: true}, {AsText: true}, {AsText: true, Reminded: true}} {
			in.Tools, in.Showed = testTools, func(string) bool { return false }
			r := Reply{Text: text}
			if r.FindCalls(in); r.Calls != nil || r.Garbled || r.Text != text || (r.Stalled && !in.AsText) {
				t.Errorf("%q became %+v in %+v", text, r, in)
			}
		}
	}
}

func TestAnyFenceMakesAWrittenCallDoubtful(t *testing.T) {
	const call = `{"name": "ls", "arguments": {}}`
	for text, runs := range map[string]bool{
		"Here:\n~~~json\n" + call + "\n~~~":                 false,
		"Here:\n````md\n```json\n" + call + "\n```\n````":   false,
		"Fences start with ```.\n```\n" + call + "\n```":    false,
		"Reading example.go and examples/a.go:\n" + call:    true,
		"It has:\n```\nx = 1\n```\n" + call + "\nAnd then.": true,
	} {
		r := Reply{Text: text}
		if r.FindCalls(Situation{Tools: testTools, AsText: true, Showed: func(string) bool { return false }}); (r.Calls != nil) != runs {
			t.Errorf("%q became %+v", text, r)
		}
	}
}
