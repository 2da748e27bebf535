package harness

import (
	"encoding/json"
	"slices"
	"strings"

	"noob/core/textfile"
)

// A setup is what the user has told a harness about its model. A project's own
// settings do not count, as they may be a stranger's.
type setup struct {
	footprint
	environ []string
	text    string // of its settings and variables
	names   string // in lower case: text, the model and the providers that it is signed in to, each after a quote
}

func (f footprint) setup(environ []string, model string) setup {
	var text strings.Builder
	for _, path := range f.configs {
		if file, err := textfile.Read(path); err == nil {
			text.WriteString(file.Text + "\n")
		}
	}
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); f.owns(name) || strings.HasSuffix(name, "_BASE_URL") && name != "NOOB_BASE_URL" {
			text.WriteString(entry + "\n")
		}
	}
	s := setup{footprint: f, environ: environ, text: strings.ReplaceAll(text.String(), "'", `"`)}
	s.names = s.text + `"` + model
	for provider := range f.readSignIns() { // it writes that file, so nothing else in there may allow anything
		if _, known := providers()[strings.Split(provider, "-")[0]]; known {
			s.names += `"` + strings.Split(provider, "-")[0] + `"`
		}
	}
	s.names = strings.ToLower(s.names)
	return s
}

func (f footprint) owns(variable string) bool {
	return slices.ContainsFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

func (f footprint) readSignIns() map[string]json.RawMessage {
	return decode[map[string]json.RawMessage](readPlain(f.signIns))
}

// providers holds the hosts of those that harnesses know without being told an address, by the first word of their names and keys.
func providers() map[string]string {
	const google, moonshot, zai, together = "generativelanguage.googleapis.com", "api.moonshot.ai api.moonshot.cn", "api.z.ai", "api.together.xyz"
	return map[string]string{
		"anthropic": "api.anthropic.com platform.claude.com", "openai": "api.openai.com auth.openai.com chatgpt.com", "openrouter": "openrouter.ai",
		"google": google, "gemini": google, "github": "*.githubcopilot.com api.github.com", "xai": "api.x.ai auth.x.ai",
		"deepseek": "api.deepseek.com", "groq": "api.groq.com", "mistral": "api.mistral.ai", "cerebras": "api.cerebras.ai", "fireworks": "api.fireworks.ai",
		"moonshot": moonshot, "moonshotai": moonshot, "kimi": "api.kimi.com api.kimi.ai", "zai": zai, "zhipu": zai, "together": together, "togetherai": together,
	}
}

// keyOwner returns the provider whose key a variable is, if the harness may use that one.
func (s setup) keyOwner(variable string) string {
	owner, _, _ := strings.Cut(strings.ToLower(variable), "_")
	if strings.HasSuffix(variable, "_API_KEY") && (s.anyProvider && providers()[owner] != "" || s.uses(owner)) {
		return owner
	}
	return ""
}

func (s setup) uses(provider string) bool {
	return containsAny(s.names, `"`+provider+`"`, `"`+provider+"/", `"`+provider+"-")
}

// variables returns the names of those that the harness signs in with.
func (s setup) variables() (names []string) {
	for _, entry := range s.environ {
		name, _, _ := strings.Cut(entry, "=")
		if name != "" && (s.owns(name) || s.keyOwner(name) != "" || containsAny(s.text, "{env:"+name+"}", `"`+name+`"`, "$"+name, "${"+name+"}")) {
			names = append(names, name)
		}
	}
	return names
}

var urlPattern = textfile.Pattern(`https?://(?:[^/\s"'@]*@)?([\w.-]+|\[[0-9a-fA-F:]+\])`)

// endpoints returns the hosts on which the harness's model may be.
func (s setup) endpoints() []string {
	hosts, text, keyed := slices.Clone(s.hosts), s.text, map[string]bool{}
	for _, entry := range s.environ {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" {
			keyed[s.keyOwner(name)] = true
		}
		if strings.Contains(s.text, "{env:"+name+"}") {
			text += value + "\n"
		}
	}
	for _, match := range urlPattern().FindAllStringSubmatch(text, -1) {
		hosts = append(hosts, match[1])
	}
	for provider, theirs := range providers() {
		if keyed[provider] || s.uses(provider) {
			hosts = append(hosts, strings.Fields(theirs)...)
		}
	}
	return hosts
}
