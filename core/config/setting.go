package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Setting is one key of the config file.
type Setting struct {
	Key     string // in the file and the environment
	Name    string // in /config
	Default string
	Secret  bool

	// safest stands in for a mistyped value, where the default would permit more than the user meant.
	safest string
	// apply checks a value and stores it. Its error says what the setting takes.
	apply func(s *Settings, value string) error
}

// Settings are the values in force.
type Settings struct {
	BaseURL     string // empty when not set
	Model       string // empty when not set
	Style       string // the wire format; empty picks it by the server
	Reasoning   *bool
	Window      int
	Mend        bool
	Local       Local
	Autodetect  bool
	MaxRounds   int // 0 is unlimited
	ToolCaps    bool
	ReadDedup   bool
	Checkpoints bool
	WarmUp      bool
	Unconfined  bool
	SkillPaths  []string
	SearXNG     string // the address of one, for searching the web
	Harness     Harness
	Tasks       Tasks
	Spend       Spend
	Sandbox     Sandbox
	ToolRules   map[string]string // a tool's name, or *, to Allow, Ask or Deny

	// Problems describes each value that was ignored.
	Problems []string

	key     string
	keyURL  string
	entries map[string]Entry
}

// ChosenWindow returns the window that the user has set, or 0.
func (s *Settings) ChosenWindow() int {
	if s.entries[keyWindow].Source == FromDefault {
		return 0
	}
	return s.Window
}

// Local is the model that noob runs itself.
type Local struct {
	Model   string   // a GGUF file
	Program string   // llama-server, when it is not to be looked for
	Args    []string // added to its flags
}

// UsesLocalModel reports whether requests go to the server that noob runs.
func (s *Settings) UsesLocalModel() bool { return s.BaseURL == "" && s.Local.Model != "" }

// Sandbox holds the user's changes to what commands may reach.
type Sandbox struct {
	Write, Hide, Show []string // paths
	PassEnv, DropEnv  []string // names, with * for any text
	Network           string
	Hosts             []string
}

// The values of a tool rule. Ask is also a network mode.
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"
)

// The other network modes.
const (
	NetworkStrict = "strict"
	NetworkOff    = "off"
	NetworkOpen   = "open"
)

const (
	keyBaseURL = "NOOB_BASE_URL"
	keyAPIKey  = "NOOB_API_KEY"
	keyKeyURL  = "NOOB_API_KEY_URL"
	keyModel   = "NOOB_MODEL"
	keyWindow  = "NOOB_CTX"
	keySandbox = "NOOB_SANDBOX"
)

var table = slices.Concat(general, taskSettings, spendSettings, harnessSettings)

var general = []Setting{
	{Key: keyBaseURL, Name: "base-url", apply: func(s *Settings, v string) error { return parseURL(&s.BaseURL, v) }},
	{Key: keyAPIKey, Name: "api-key", Secret: true, apply: func(s *Settings, v string) error {
		if strings.ContainsFunc(v, func(r rune) bool { return r < ' ' || r > '~' }) {
			return errors.New("printable ASCII characters only")
		}
		s.key = strings.TrimPrefix(v, "Bearer ") // as copied from a header
		return nil
	}},
	{Key: keyKeyURL, Name: "api-key-url", apply: func(s *Settings, v string) error { return parseURL(&s.keyURL, v) }},
	{Key: keyModel, Name: "model", apply: func(s *Settings, v string) error { s.Model = v; return nil }},
	{Key: "NOOB_API_STYLE", Name: "api-style", Default: "auto", apply: func(s *Settings, v string) error {
		s.Style = strings.TrimPrefix(strings.ToLower(v), "auto")
		return oneOf(v, "auto", "chat", "responses", "ollama")
	}},
	{Key: "NOOB_REASONING", Name: "reasoning", apply: func(s *Settings, v string) error {
		var on bool
		if err := parseBool(&on, v); err != nil {
			return err
		}
		s.Reasoning = &on
		return nil
	}},
	{Key: keyWindow, Name: "ctx", Default: "131072", apply: func(s *Settings, v string) error { return parseWindow(&s.Window, v) }},
	{Key: "NOOB_AUTODETECT", Name: "autodetect", Default: "on", apply: func(s *Settings, v string) error { return parseBool(&s.Autodetect, v) }},
	{Key: "NOOB_MEND", Name: "mend", Default: "on", apply: func(s *Settings, v string) error { return parseBool(&s.Mend, v) }},
	{Key: "NOOB_LOCAL_MODEL", Name: "local-model", apply: func(s *Settings, v string) error {
		if !filepath.IsAbs(v) {
			return errors.New("the whole path of a GGUF file (noob model start sets it)")
		}
		s.Local.Model = v
		return nil
	}},
	{Key: "NOOB_LLAMA_SERVER", Name: "llama-server", apply: func(s *Settings, v string) error { s.Local.Program = v; return nil }},
	{Key: "NOOB_LLAMA_ARGS", Name: "llama-args", apply: func(s *Settings, v string) error { return parseList(&s.Local.Args, v, " \t") }},
	{Key: "NOOB_MAX_ROUNDS", Name: "max-rounds", Default: "0", apply: func(s *Settings, v string) error { return parseInt(&s.MaxRounds, v, 0) }},
	{Key: "NOOB_TOOL_CAPS", Name: "tool-caps", Default: "on", apply: func(s *Settings, v string) error { return parseBool(&s.ToolCaps, v) }},
	{Key: "NOOB_READ_DEDUP", Name: "read-dedup", Default: "on", apply: func(s *Settings, v string) error { return parseBool(&s.ReadDedup, v) }},
	{Key: keySandbox, Name: "sandbox", Default: "workspace", apply: func(s *Settings, v string) error {
		s.Unconfined = strings.EqualFold(v, "container")
		return oneOf(v, "workspace", "container")
	}},
	{Key: "NOOB_SANDBOX_WRITE", Name: "sandbox-write", apply: func(s *Settings, v string) error { return parseList(&s.Sandbox.Write, v, ":") }},
	{Key: "NOOB_SANDBOX_HIDE", Name: "sandbox-hide", apply: func(s *Settings, v string) error { return parseList(&s.Sandbox.Hide, v, ":") }},
	{Key: "NOOB_SANDBOX_SHOW", Name: "sandbox-show", apply: func(s *Settings, v string) error { return parseList(&s.Sandbox.Show, v, ":") }},
	{Key: "NOOB_SANDBOX_PASS_ENV", Name: "sandbox-pass-env", apply: func(s *Settings, v string) error { return parseList(&s.Sandbox.PassEnv, v, ":, ") }},
	{Key: "NOOB_SANDBOX_DROP_ENV", Name: "sandbox-drop-env", apply: func(s *Settings, v string) error { return parseList(&s.Sandbox.DropEnv, v, ":, ") }},
	{Key: "NOOB_NETWORK", Name: "network", Default: Ask, safest: NetworkOff, apply: func(s *Settings, v string) error {
		s.Sandbox.Network = strings.ToLower(v)
		return oneOf(v, Ask, NetworkStrict, NetworkOff, NetworkOpen)
	}},
	{Key: "NOOB_NETWORK_ALLOW", Name: "network-allow", apply: func(s *Settings, v string) error { return parseList(&s.Sandbox.Hosts, v, ", ") }},
	{Key: "NOOB_TOOL_RULES", Name: "tool-rules", safest: "*=ask", apply: parseRules},
	{Key: "NOOB_WARMUP", Name: "warmup", Default: "on", apply: func(s *Settings, v string) error { return parseBool(&s.WarmUp, v) }},
	{Key: "NOOB_CHECKPOINTS", Name: "checkpoints", Default: "on", apply: func(s *Settings, v string) error { return parseBool(&s.Checkpoints, v) }},
	{Key: "NOOB_SKILL_PATHS", Name: "skill-paths", apply: func(s *Settings, v string) error { return parseList(&s.SkillPaths, v, ":") }},
	{Key: "NOOB_SEARXNG_URL", Name: "searxng-url", apply: func(s *Settings, v string) error {
		if parseURL(&s.SearXNG, v) != nil {
			return errors.New("an address such as http://localhost:8888")
		}
		return nil
	}},
}

// TokenKey is the bearer token of noob http, which a project has no say in.
const TokenKey = "NOOB_API_TOKEN"

var environmentOnly = []string{"NOOB_CONFIG_DIR", "NOOB_EMIT", "NOOB_DEPTH", "NOOB_WEBSEARCH", "NOOB_THEME", "NOOB_DOCK", "NOOB_RAW", "NOOB_BIN"}

// misnamed says what is wrong with a key in a file, if it was meant for noob and has no effect.
func misnamed(key string, values map[string]string) string {
	isKey := func(key string) bool { return slices.ContainsFunc(table, func(s Setting) bool { return s.Key == key }) }
	switch {
	case isKey(key) || key == TokenKey || values[key] == "":
	case slices.Contains(environmentOnly, key):
		return key + " is read only from the environment; export it instead"
	case strings.HasPrefix(key, "NOOB_"):
		return fmt.Sprintf("%.40s is not a setting and is ignored; noob config lists them", key)
	case isKey("NOOB_"+key) && values["NOOB_"+key] == "":
		return key + " is ignored; write it as NOOB_" + key
	}
	return ""
}

// Find returns the setting with this name or key, in any letter case.
func Find(name string) (Setting, error) {
	var names []string
	for _, s := range table {
		if given := strings.TrimSpace(name); strings.EqualFold(given, s.Key) || strings.EqualFold(strings.ReplaceAll(given, "_", "-"), s.Name) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	if key := "NOOB_" + strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), "NOOB_"); slices.Contains(environmentOnly, key) {
		return Setting{}, fmt.Errorf("%s cannot be saved; export it in your shell's profile", key)
	}
	return Setting{}, fmt.Errorf("there is no setting %.60q; the settings are %s", name, strings.Join(names, ", "))
}

func (s Setting) refusal(value string, wants error) string {
	if s.Secret || strings.Contains(value, "@") {
		return fmt.Sprintf("%s takes %v", s.Key, wants)
	}
	return fmt.Sprintf("%s takes %v, not %.80q", s.Key, wants, value)
}

// ToolNames are the tools that a rule can name.
var ToolNames = []string{"read", "write", "edit", "bash", "grep", "glob", "ls", "context", "plan", "skill", "subagent", "websearch", "mcp_connect", "mcp_call"}

func parseRules(s *Settings, value string) error {
	words := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune("=:, \t", r) })
	rules := map[string]string{}
	for pair := range slices.Chunk(words, 2) {
		if len(pair) < 2 || (pair[0] != "*" && oneOf(pair[0], ToolNames...) != nil) || oneOf(pair[1], Allow, Ask, Deny) != nil {
			return errors.New("rules such as bash=ask,write=deny,*=allow")
		}
		rules[pair[0]] = pair[1]
	}
	s.ToolRules = rules
	return nil
}
