package skill

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for name, text := range map[string]string{
		"plain":           "---\nname: pdf-tools\ndescription: Use it: always.\n---\nBody\n",
		"quoted":          "---\nname: 'pdf-tools'\ndescription: \"Use it: always.\"\nlicense: MIT\nmetadata:\n  name: other\n---\nBody",
		"folded":          "---\nname: pdf-tools\ndescription: >-\n  Use it:\n  always.\nallowed-tools: [Read, Bash(git:*)]\n---\n\nBody\n",
		"continued":       "---\nname: pdf-tools\ndescription: Use it:\n  always.\nargument-hint: [a] [b]\n---\nBody\n",
		"CRLF and spaces": "\r\n--- \r\nname:  pdf-tools \r\ndescription: Use it: always. \r\n---\t\r\nBody\r\n",
		"letter case":     "---\nName: PDF Tools\nDescription: Use it: always.\n---\nBody\n",
		"no space":        "---\nname:pdf_tools\ndescription:Use it: always.\n---\nBody\n",
		"comments":        "---\n# mine\nname: pdf-tools #short\ndescription: | # long\n  Use it: always.\n# end\n---\nBody",
		"indented":        "---\n  name: pdf-tools\n  description:\n    'Use it:\n    always.' # why\n---\nBody",
		"long":            "---\nlicense: " + strings.Repeat("é", 3000) + "\ndescription: Use it: always.\n---\nBody",
		"JSON":            "---\n{\"description\": \"Use it: always.\"}\n---\nBody",
		"no name":         "---\ndescription: \"Use it: always.\"\n---\nBody\n",
	} {
		p := newPlace(t)
		p.write("config/skills/pdf-tools/SKILL.md", text)
		s, err := p.Find("pdf-tools")
		body, line, _ := s.Instructions()
		head, _, _ := strings.Cut(text, "Body")
		if err != nil || s.Description != "Use it: always." || body != "Body" || line != 1+strings.Count(head, "\n") {
			t.Errorf("%s: %+v, %q on line %d, %v", name, s, body, line, err)
		}
	}
}

func TestUnusableFrontMatter(t *testing.T) {
	for text, want := range map[string]string{
		"---\n" + strings.Repeat(" x\n", 1e5) + "---\n": "over 64 KiB",
		"# Title\n":                                 "does not start with",
		"---\nname: a\ndescription: b\n":            "does not start with",
		"---\nname: a\n---\n":                       "no description",
		"---\nname: ../../x\ndescription: b\n---\n": "its name",
	} {
		if _, err := parse(text, "folder"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: %v", text, err)
		}
	}
}

func TestDescriptionsAsAYAMLLibraryWritesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"word", "name:", " ", " ", "\n", "\t", `"`, "'", `\`, "#", ": ", "é", "🙂", ">", "|", "- ", "[", "{", "&", "*", "%", "n"}
	for range 3000 {
		description := ""
		for range random.IntN(60) {
			description += parts[random.IntN(len(parts))]
		}
		description += "."
		style := []yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}[random.IntN(5)]
		head, err := yaml.Marshal(map[string]any{"description": &yaml.Node{Kind: yaml.ScalarNode, Value: description, Style: style}, "metadata": map[string]string{"name": "other"}})
		if err != nil {
			t.Fatal(err)
		}
		if s, err := parse("---\n"+string(head)+"---\n", "folder"); err != nil || s.Name != "folder" || s.Description != strings.Join(strings.Fields(description), " ") {
			t.Fatalf("%q gave %+v, %v", head, s, err)
		}
	}
}

func TestIndexStaysWithinItsSize(t *testing.T) {
	for count, want := range map[int]struct {
		own, other int
		last       string
	}{3: {200, 200, "skill-2: x"}, 30: {200, 100, "skill-29: x"}, 200: {200, 0, "(to search"}, 2000: {0, 0, "more; to search"}} {
		skills := []Skill{{Name: "hidden", Unlisted: true}, {Name: "own", Origin: FromProject, Description: strings.Repeat("x", 1000)}}
		for i := range count {
			skills = append(skills, Skill{Name: fmt.Sprint("skill-", i), Description: strings.Repeat("x", 1000)})
		}
		lines := Index(skills)
		if text := strings.Join(lines, "\n"); len(text) > maxIndex+100 || lines[0] != skills[1].line(want.own) || lines[1] != skills[2].line(want.other) || !strings.Contains(lines[len(lines)-1], want.last) {
			t.Errorf("%d skills take %d bytes:\n%s", count, len(text), text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: a\ndescription: >\n  b: c\n---\nbody")
	f.Add("---\nname: &a [*a]\ndescription: \"\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parse(text, "folder"); err == nil && (strings.ContainsAny(s.Name, "/.") || strings.Contains(s.Line(), "\n")) {
			t.Errorf("%+v", s)
		}
	})
}
