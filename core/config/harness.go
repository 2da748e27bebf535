package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// Harness is the other agent that new sessions get, with its options. Name is empty for noob's own.
type Harness struct{ Name, Model, Effort string }

const (
	keyHarness       = "NOOB_HARNESS"
	keyHarnessModel  = "NOOB_HARNESS_MODEL"
	keyHarnessEffort = "NOOB_HARNESS_EFFORT"
)

var harnessSettings = []Setting{
	{Key: keyHarness, Name: "harness", Default: "noob", apply: func(s *Settings, v string) error { return parseHarness(&s.Harness.Name, v) }},
	{Key: keyHarnessModel, Name: "harness-model", apply: func(s *Settings, v string) error { s.Harness.Model = v; return nil }},
	{Key: keyHarnessEffort, Name: "harness-effort", apply: func(s *Settings, v string) error {
		if strings.ContainsAny(v, " \t") {
			return errors.New("one word, such as high")
		}
		s.Harness.Effort = strings.ToLower(v)
		return nil
	}},
}

// parseHarness takes what harness.Parse does, which imports this package, and noob.
func parseHarness(into *string, value string) error {
	name, command, _ := strings.Cut(value, ":")
	if name = strings.ToLower(strings.Join(strings.Fields(name), "-")); name == "claude" || name == "kimi" {
		name += "-code"
	}
	switch words, err := shlex.Split(command); {
	case err == nil && name == "acp" && len(words) > 0:
		*into = "acp:" + strings.TrimSpace(command)
	case err != nil || len(words) > 0 || !slices.Contains([]string{"noob", "opencode", "codex", "claude-code", "kimi-code"}, name):
		return errors.New("noob, opencode, codex, claude-code, kimi-code or acp:COMMAND")
	default:
		*into = strings.TrimPrefix(name, "noob")
	}
	return nil
}

// holdToOwnHarness gives a project no say in the harness, and keeps the saved
// model and effort from another harness that the environment names.
func (s *Settings) holdToOwnHarness(project, saved map[string]string, exported string) {
	for _, setting := range harnessSettings {
		if project[setting.Key] != "" {
			s.Problems = append(s.Problems, ProjectFile+": "+setting.Key+" is ignored, since a project cannot choose your agent; set it in your own settings")
		}
		delete(project, setting.Key)
	}
	var now, usual string
	if parseHarness(&now, exported) == nil && parseHarness(&usual, saved[keyHarness]) == nil && now != usual {
		delete(saved, keyHarnessModel)
		delete(saved, keyHarnessEffort)
	}
}
