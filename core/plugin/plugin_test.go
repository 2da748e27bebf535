package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"noob/core/mcp"
)

func write(t *testing.T, dir, name, text string, perm os.FileMode) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), perm); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestManifestAsPeopleSaveIt(t *testing.T) {
	const text = "\ufeff{\r\n// roles\r\n\"$schema\": \"x\", \"schema_version\": 1.0, \"Agents\": [{\"name\": \" Planner \", \"system_prompt\": \"Plan.\", \"max_turns\": 3.0, \"max_invocations\": \"1\", \"allowed_tools\": [\"Read\",],},],\r\n} // end"
	m, problems := Load(write(t, t.TempDir(), "plugin.json", text, 0o644))
	if problems != nil || len(m.Roles) != 1 || fmt.Sprint(m.Roles[0].Name, m.Roles[0].AllowedTools, m.Roles[0].MaxTurns, m.Roles[0].MaxInvocations) != "planner[read] 3 1" {
		t.Errorf("%+v, %q", m, problems)
	}
}

func TestManifestProblemsNameTheirPlace(t *testing.T) {
	const good = `{"name":"a","system_prompt":"x"}`
	for text, want := range map[string]struct {
		problem string
		roles   int
	}{
		"{\n\"agents\": [":                         {"line 3", 0},
		`{"skills":7,"agents":[` + good + `]}`:     {"skills cannot be a JSON number; it is ignored", 1},
		"{\n\"agents\": {}}":                       {"line 2: agents cannot be a JSON object", 0},
		strings.Repeat("[", 9e6):                   {"too large", 0},
		`{"schema_version":"2.0"}`:                 {"this noob reads 1.0", 0},
		`{"agents":[` + good + "," + good + `]}`:   {"agents[1] is left out: there is a role a already", 1},
		`{"agents":[{"name":"a b"},` + good + `]}`: {"agents[0] is left out: its name", 1},
		`{"allowed_tools":["rm"]}`:                 {`allowed_tools names "rm"`, 0},
	} {
		m, problems := Load(write(t, t.TempDir(), "plugin.json", text, 0o644))
		if len(problems) != 1 || !strings.Contains(problems[0], want.problem) || len(m.Roles) != want.roles {
			t.Errorf("%.200s: %q, %d roles", text, problems, len(m.Roles))
		}
	}
}

func TestToolsPairAProgramWithASchema(t *testing.T) {
	const schema = `"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]`
	dir := t.TempDir()
	for name, text := range map[string]string{
		"bare":    `{"$schema":"http://json-schema.org/draft-04/schema#","description":"d","timeout_s":5,` + schema + "}",
		"Wrapped": "\ufeff" + `{"description":"d","parameters":{` + schema + "}}",
		"mute":    "{" + schema + "}",
		"wrong":   `{"description":"d","type":7}`,
	} {
		write(t, dir, name+".json", text, 0o755)
		write(t, dir, name+".py", "", 0o755)
	}
	write(t, dir, "alone", "", 0o755)
	write(t, dir, "plain.json", "{}", 0o644)
	write(t, dir, "plain.sh", "", 0o644)
	write(t, dir, "README.md", "", 0o644)
	tools, problems := Tools(dir)
	for _, want := range []string{"alone.json", "mute.json a description", "chmod +x", "wrong.json is no JSON Schema"} {
		if len(problems) != 4 || !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("no %q in %q", want, problems)
		}
	}
	if len(tools) != 2 || tools[0].Name != "wrapped" || tools[1].TimeoutS != 5 {
		t.Fatalf("%+v", tools)
	}
	for _, tool := range tools {
		catalog := mcp.Catalog{Tools: []mcp.Tool{tool.Tool}}
		_, args, _ := catalog.Prepare(tool.Name, []byte(`{"n":"1"}`))
		if _, _, err := catalog.Prepare(tool.Name, []byte(`{"n":"x"}`)); string(args) != `{"n":1}` || err == nil || strings.Contains(err.Error(), "timeout_s") {
			t.Errorf("%s took %s, and refused with %v", tool.Name, args, err)
		}
	}
}
