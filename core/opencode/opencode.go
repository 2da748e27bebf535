// Package opencode configures OpenCode to use noob as its provider. It writes the
// keys of OpenCode 1, which OpenCode 2 reads too, and never overrules the user.
package opencode

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/textfile"
)

// A Setup is what OpenCode is to be told, and where it looks for the user's own wishes.
type Setup struct {
	Project   string
	Getenv    func(string) string
	BaseURL   string
	ToolRules map[string]string // noob's
}

const (
	ourModel = "noob/default"
	// OverlayVariable holds a configuration that OpenCode lays over its files.
	OverlayVariable = "OPENCODE_CONFIG_CONTENT"
)

// GlobalFolder holds the configuration of every project.
func (s Setup) GlobalFolder() string {
	return filepath.Join(cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Getenv("HOME"), ".config")), "opencode")
}

// Init merges noob into the configuration in a folder, and describes each change.
// With newAddress an address that is already there is replaced.
func (s Setup) Init(folder, tokenVariable string, newAddress bool) (file string, changes []string, err error) {
	file = filepath.Join(folder, "opencode.jsonc")
	stored, err := textfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		file = filepath.Join(folder, "opencode.json")
		if stored, err = textfile.Read(file); errors.Is(err, fs.ErrNotExist) {
			stored, err = &textfile.File{Text: "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"}, nil
		}
	}
	var doc *document
	if err == nil {
		doc, err = parse(stored.Text)
	}
	if err == nil {
		changes, err = s.merge(doc, "{env:"+tokenVariable+"}", folder)
	}
	if err != nil {
		return file, nil, fmt.Errorf("%s is left as it is: %w; run this again once that is corrected", file, err)
	}
	if newAddress && doc.replace(s.BaseURL, "provider", "noob", "options", "baseURL") {
		changes = append(changes, "provider.noob.options.baseURL = "+s.BaseURL)
	}
	if changes == nil {
		return file, nil, nil
	}
	data, err := stored.Encode(doc.text)
	if err == nil {
		err = errors.Join(os.MkdirAll(folder, 0o777), textfile.Write(file, data, 0o666))
	}
	if err != nil {
		return file, nil, fmt.Errorf("cannot save %s: %w", file, err)
	}
	return file, changes, nil
}

// Overlay returns the value of OverlayVariable for one run with this token.
func (s Setup) Overlay(token string) (string, error) {
	doc, err := parse(s.Getenv(OverlayVariable))
	if err == nil {
		doc.replace(ourModel, "model")
		_, err = s.merge(doc, token, "")
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be used: %w; correct or unset it", OverlayVariable, err)
	}
	doc.replace(s.BaseURL, "provider", "noob", "options", "baseURL")
	doc.replace(token, "provider", "noob", "options", "apiKey")
	return doc.text, nil
}

// merge adds what a document lacks. folder is where it is kept, if anywhere.
func (s Setup) merge(doc *document, key, folder string) (changes []string, err error) {
	global := folder == s.GlobalFolder()
	all := append(s.userDocuments(global), new(*doc))
	anyHas := func(path ...string) bool {
		return slices.ContainsFunc(all, func(d *document) bool { return d.get(path...) != nil })
	}
	set := func(value any, path ...string) {
		if doc.add(value, path...) {
			changes = append(changes, fmt.Sprintf("%s = %v", strings.Join(path, "."), value))
		}
	}
	type object = map[string]any
	before := doc.text
	doc.add("@ai-sdk/openai-compatible", "provider", "noob", "npm")
	doc.add(s.BaseURL, "provider", "noob", "options", "baseURL")
	doc.add(key, "provider", "noob", "options", "apiKey")
	doc.add(object{"name": "noob", "modalities": object{"input": []string{"text", "image"}, "output": []string{"text"}}}, "provider", "noob", "models", "default")
	doc.add(object{"name": "noob (titles only)"}, "provider", "noob", "models", "title")
	if doc.get("provider", "noob", "options", "baseURL") == nil {
		return nil, errors.New("provider, provider.noob and its options must be objects")
	} else if doc.text != before {
		changes = append(changes, "provider.noob, at "+s.BaseURL)
	}
	for _, d := range slices.Backward(all) { // a list replaces those that are read before it
		if list, ok := d.get("enabled_providers").([]any); ok {
			if !slices.ContainsFunc(list, func(name any) bool { return name == "noob" }) {
				doc.add(list, "enabled_providers")
				doc.prepend("noob", "enabled_providers")
				changes = append(changes, "enabled_providers has noob")
			}
			break
		}
	}
	// Ours would win over the model in another file of the same folder.
	if folder == "" || !slices.ContainsFunc(readDocuments(s.filesIn(folder)), func(d *document) bool { return d.get("model") != nil }) {
		set(ourModel, "model")
	}
	if doc.get("model") == ourModel && !anyHas("small_model") && !anyHas("agent", "title") && !anyHas("agents", "title") {
		set("noob/title", "agent", "title", "model")
	}
	for _, p := range permissions() {
		rule := s.ruleFor(p)
		if rule == config.Allow || slices.ContainsFunc(all, p.isRuledIn) {
			continue
		}
		if p.name != "edit" || rule == config.Deny {
			set(rule, "permission", p.name)
			continue
		}
		// At the top, a rule to ask would let OpenCode's read-only agents edit.
		for _, agent := range []string{"build", "general"} {
			if s.hasRulesInMarkdown(agent, global) || anyHas("mode", agent, "permission") || anyHas("mode", agent, "tools") {
				continue
			}
			if doc.get("agents", agent) != nil { // OpenCode 2's own form, which hides the older one
				set([]object{{"action": "edit", "resource": "*", "effect": rule}}, "agents", agent, "permissions")
			} else if !anyHas("agent", agent, "permission") && !anyHas("agent", agent, "tools") && !anyHas("agents", agent, "permissions") {
				set(rule, "agent", agent, "permission", "edit")
			}
		}
	}
	return changes, nil
}

// A permission is one of OpenCode's.
type permission struct {
	name    string
	others  []string // its other names there
	ours    []string // the tools of noob whose rules apply
	usually string
}

// OpenCode's tools have no sandbox, so what can change or send something asks.
func permissions() []permission {
	return []permission{
		{"bash", []string{"shell"}, []string{"bash"}, config.Ask},
		{"edit", []string{"write", "patch"}, []string{"edit", "write"}, config.Ask},
		{"webfetch", nil, []string{"websearch"}, config.Ask},
		{"read", nil, []string{"read"}, config.Allow},
		{"grep", nil, []string{"grep"}, config.Allow},
		{"glob", nil, []string{"glob"}, config.Allow},
	}
}

// ruleFor returns the strictest of noob's rules that apply.
func (s Setup) ruleFor(p permission) string {
	var rules []string
	for _, tool := range p.ours {
		rules = append(rules, cmp.Or(s.ToolRules[tool], s.ToolRules["*"], p.usually))
	}
	return strictest(rules...)
}

func strictest(rules ...string) string {
	for _, rule := range []string{config.Deny, config.Ask} {
		if slices.Contains(rules, rule) {
			return rule
		}
	}
	return config.Allow
}

// isRuledIn reports whether the user has said anything about it. A later rule would win over theirs.
func (p permission) isRuledIn(d *document) bool {
	var patterns []string
	for _, section := range []string{"permission", "tools", "permissions"} {
		switch rules := d.get(section).(type) {
		case string:
			return true
		case map[string]any:
			for pattern := range rules {
				patterns = append(patterns, pattern)
			}
		case []any:
			for _, rule := range rules {
				fields, _ := rule.(map[string]any)
				patterns = append(patterns, fmt.Sprint(fields["action"]))
			}
		}
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(append(p.others, p.name), func(name string) bool { ok, _ := path.Match(pattern, name); return ok })
	})
}
