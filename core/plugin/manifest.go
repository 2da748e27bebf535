// Package plugin reads what a project adds to the agent: the roles, skills and
// servers in .noob/plugin.json, and the programs in .noob/tools.
package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"noob/core/config"
	"noob/core/jsonc"
	"noob/core/textfile"
)

// File is where a project keeps its manifest.
const File = ".noob/plugin.json"

// A Manifest holds only the entries that are valid.
type Manifest struct {
	SchemaVersion string          `json:"schema_version"`
	Name          string          `json:"name"`
	Description   string          `json:"description"`
	Roles         []Role          `json:"agents"`
	Dynamic       Dynamic         `json:"dynamic_agent"`
	Skills        []Skill         `json:"skills"`
	MCPServers    json.RawMessage `json:"mcp_servers"`
	AllowedTools  []string        `json:"allowed_tools"` // when given, any other tool that changes something asks first
}

// HasRoles reports whether the model has any adviser to consult.
func (m Manifest) HasRoles() bool { return len(m.Roles) > 0 || m.Dynamic.Enabled }

// A Role is an adviser that the model can consult. It changes nothing.
type Role struct {
	Name           string   `json:"name"`
	Description    string   `json:"description"`
	Model          string   `json:"model"` // at the session's endpoint; its model when empty
	SystemPrompt   string   `json:"system_prompt"`
	OutputContract string   `json:"output_contract"`
	MaxTurns       int      `json:"max_turns"`
	MaxInvocations int      `json:"max_invocations"` // for each message of the user's
	AllowedTools   []string `json:"allowed_tools"`
}

// Dynamic lets the model make up advisers of its own, with no tools.
type Dynamic struct {
	Enabled             bool   `json:"enabled"`
	Model               string `json:"model"`
	BaseSystemPrompt    string `json:"base_system_prompt"`
	MaxTurns            int    `json:"max_turns"`
	MaxInvocations      int    `json:"max_invocations"`
	MaxInstructionChars int    `json:"max_instruction_chars"`
	MaxContextChars     int    `json:"max_context_chars"`
}

// A Skill is one that the project needs, or with Path one that it brings.
type Skill struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// Review is the output contract of a role that must end with a verdict.
const Review = "review"

const (
	defaultTurns       = 4
	defaultInvocations = 2
	maxRoles           = 32
)

// Load reads a manifest, which need not exist. It leaves out each entry that is wrong, and says why.
func Load(path string) (m Manifest, problems []string) {
	err := decode(path, &m, func(unknown string) { problems = append(problems, unknown+" is not a known field; check its spelling") })
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Manifest{}, nil
	case errors.As(err, new(misfit)):
		problems = append(problems, err.Error()+"; it is ignored")
	case err != nil:
		return Manifest{}, []string{err.Error() + "; nothing in the file is in effect"}
	}
	if m.SchemaVersion != "" && m.SchemaVersion != "1" && !strings.HasPrefix(m.SchemaVersion, "1.") {
		return Manifest{}, []string{fmt.Sprintf("schema_version %.20q is not known; this noob reads 1.0", m.SchemaVersion)}
	}
	var roles []Role
	for i, role := range m.Roles {
		if err := role.settle(roles); err != nil {
			problems = append(problems, fmt.Sprintf("agents[%d] is left out: %v", i, err))
		} else {
			roles = append(roles, role)
		}
	}
	m.Roles = roles
	if d := &m.Dynamic; min(d.MaxTurns, d.MaxInvocations, d.MaxInstructionChars, d.MaxContextChars) < 0 {
		d.Enabled, problems = false, append(problems, "dynamic_agent is left out: a limit is below 0")
	} else {
		d.MaxTurns, d.MaxInvocations = cmp.Or(d.MaxTurns, defaultTurns), cmp.Or(d.MaxInvocations, defaultInvocations)
		d.MaxInstructionChars, d.MaxContextChars = cmp.Or(d.MaxInstructionChars, 2000), cmp.Or(d.MaxContextChars, 16000)
	}
	if unknown := tidyTools(m.AllowedTools, config.ToolNames); unknown != "" {
		problems = append(problems, fmt.Sprintf("allowed_tools names %.60q; the tools are %s", unknown, strings.Join(config.ToolNames, ", ")))
	}
	return m, problems
}

func (r *Role) settle(earlier []Role) error {
	r.Name, r.Model, r.OutputContract = plainName(r.Name), strings.TrimSpace(r.Model), plainName(r.OutputContract)
	r.Description = textfile.OneLine(r.Description, 200)
	looking := config.ToolsOf(config.Web)
	switch unknown := tidyTools(r.AllowedTools, looking); {
	case !isName(r.Name):
		return fmt.Errorf("its name %.80q is not up to 64 letters, digits, - and _", r.Name)
	case slices.ContainsFunc(earlier, func(other Role) bool { return other.Name == r.Name }):
		return fmt.Errorf("there is a role %s already; rename one", r.Name)
	case len(earlier) == maxRoles:
		return fmt.Errorf("a project has %d roles at most", maxRoles)
	case strings.TrimSpace(r.SystemPrompt) == "":
		return errors.New("it needs a system_prompt")
	case r.MaxTurns < 0 || r.MaxInvocations < 0:
		return errors.New("a limit is below 0")
	case r.OutputContract != "" && r.OutputContract != "text" && r.OutputContract != Review:
		return errors.New("output_contract is text or review")
	case unknown != "":
		return fmt.Errorf("a role only advises, and cannot have %.60q; it may have %s", unknown, strings.Join(looking, ", "))
	}
	r.MaxTurns, r.MaxInvocations = cmp.Or(r.MaxTurns, defaultTurns), cmp.Or(r.MaxInvocations, defaultInvocations)
	return nil
}

func tidyTools(names, known []string) (unknown string) {
	for i := range names {
		if names[i] = plainName(names[i]); !slices.Contains(known, names[i]) {
			unknown = names[i]
		}
	}
	return unknown
}

func plainName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func isName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// A misfit is a value of the wrong type. The rest of its file has been read.
type misfit struct{ error }

// respell takes 3.0 and "3" for a limit, and 1.0 for the version.
func respell(root hujson.Value) hujson.Value {
	for value := range root.All() {
		object, _ := value.Value.(*hujson.Object)
		for i := 0; object != nil && i < len(object.Members); i++ {
			member := &object.Members[i]
			given, _ := member.Value.Value.(hujson.Literal)
			text := strings.Trim(string(given), `" `)
			switch number, err := strconv.ParseFloat(text, 64); {
			case err != nil:
			case plainName(member.Name.Value.(hujson.Literal).String()) == "schema_version":
				member.Value.Value = hujson.String(text)
			case number == float64(int32(number)) && slices.Contains(limits[:], plainName(member.Name.Value.(hujson.Literal).String())):
				member.Value.Value = hujson.Int(int64(number))
			}
		}
	}
	return root
}

var limits = [...]string{"max_turns", "max_invocations", "max_instruction_chars", "max_context_chars", "timeout_s"}

// decode reads a JSON file that may have comments and trailing commas.
func decode(path string, into any, unknown func(field string)) error {
	file, err := textfile.Read(path)
	if err != nil {
		return fmt.Errorf("it cannot be read (%w)", err)
	}
	root, err := jsonc.Parse(file.Text)
	if err != nil {
		return err
	}
	root.Standardize()
	data := respell(root).Pack()
	var mistyped *json.UnmarshalTypeError
	if err = json.Unmarshal(data, into); errors.As(err, &mistyped) {
		return misfit{fmt.Errorf("line %d: %s cannot be a JSON %s", 1+strings.Count(string(data[:mistyped.Offset]), "\n"), cmp.Or(mistyped.Field, "the whole"), mistyped.Value)}
	} else if err != nil || unknown == nil {
		return err
	}
	strict := json.NewDecoder(strings.NewReader(strings.Replace(string(data), `"$schema"`, `"description"`, 1)))
	strict.DisallowUnknownFields()
	if err := strict.Decode(reflect.New(reflect.TypeOf(into).Elem()).Interface()); err != nil {
		unknown(strings.TrimPrefix(err.Error(), "json: unknown field "))
	}
	return nil
}
