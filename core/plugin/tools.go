package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"noob/core/mcp"
	"noob/core/policy"
	"noob/core/textfile"
)

// ToolsDir is where a project keeps its own tools.
const ToolsDir = ".noob/tools"

// A Tool is a program that takes its arguments as JSON on standard input.
type Tool struct {
	mcp.Tool
	Path     string
	TimeoutS int // 0 leaves it to the caller
}

// Tools finds each program in a folder that has a schema, NAME.json, beside it.
func Tools(dir string) (tools []Tool, problems []string) {
	entries, _ := os.ReadDir(dir) // few projects have one
	programs, schemas := map[string]string{}, map[string]string{}
	var names []string
	for _, entry := range entries {
		ending := filepath.Ext(entry.Name())
		name, path := plainName(strings.TrimSuffix(entry.Name(), ending)), filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil || !info.Mode().IsRegular() || name == "" || strings.HasSuffix(ending, "~"):
			continue
		case strings.EqualFold(ending, ".json"):
			schemas[name] = path
		case info.Mode()&0o111 != 0 && programs[name] == "":
			programs[name] = path
		default:
			continue
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		tool := Tool{Tool: mcp.Tool{Name: name}, Path: programs[name]}
		if err := tool.describe(schemas[name]); err != nil {
			problems = append(problems, fmt.Sprintf("the tool %.80q is left out: %v", name, err))
		} else {
			tools = append(tools, tool)
		}
	}
	return tools, problems
}

// WithOwn adds the user's tools to a project's, which win a shared name.
func WithOwn(project []Tool, configDir string, p *policy.Policy) (all []Tool, problems []string) {
	// If the folder is a link, the sandbox shows only where it leads.
	own, problems := Tools(policy.Real(filepath.Join(configDir, policy.OwnTools)))
	all = slices.Clip(project)
	for _, tool := range own {
		switch {
		case slices.ContainsFunc(project, func(t Tool) bool { return t.Name == tool.Name }):
		case p.IsHidden(policy.Real(tool.Path)):
			problems = append(problems, fmt.Sprintf("the tool %q is left out: its program is hidden from commands; move it, or stop hiding it", tool.Name))
		default:
			all = append(all, tool)
		}
	}
	return all, problems
}

func (t *Tool) describe(schemaFile string) error {
	var head struct {
		Description string          `json:"description"`
		TimeoutS    int             `json:"timeout_s"`
		Parameters  json.RawMessage `json:"parameters"`
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	var whole json.RawMessage
	switch err := cmp.Or(decode(schemaFile, &head, nil), decode(schemaFile, &whole, nil)); {
	case !isName(t.Name):
		return errors.New("name it with up to 64 letters, digits, - and _")
	case t.Path == "":
		return errors.New("no executable file has its name; chmod +x the program")
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("put the JSON Schema of its arguments in %s.json", t.Name)
	case err != nil:
		return fmt.Errorf("%s: %w", filepath.Base(schemaFile), err)
	case strings.TrimSpace(head.Description) == "":
		return fmt.Errorf("give %s a description", filepath.Base(schemaFile))
	}
	// The file is the schema, or wraps it as OpenAI's functions and MCP's tools do.
	for _, wrapped := range []json.RawMessage{head.Parameters, head.InputSchema} {
		if wrapped != nil {
			whole = wrapped
		}
	}
	var schema jsonschema.Schema
	err := json.Unmarshal(whole, &schema)
	if schema.Schema, schema.Description, schema.Extra = "", "", nil; err == nil {
		_, err = schema.Resolve(nil)
	}
	if err == nil {
		whole, err = json.Marshal(&schema)
	}
	if err != nil {
		return fmt.Errorf("%s is no JSON Schema: %w", filepath.Base(schemaFile), err)
	}
	t.Tool, t.TimeoutS = mcp.NewTool(t.Name, textfile.OneLine(head.Description, 1024), whole), head.TimeoutS
	return nil
}
