package policy

import (
	"maps"
	"path"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/textfile"
)

var (
	secretWords    = []string{"KEY", "PASSPHRASE", "PWD", "CREDENTIAL", "CREDENTIALS", "AUTH", "COOKIE", "PAT", "DSN", "SALT", "WEBHOOK"}
	secretEndings  = []string{"TOKEN", "SECRET", "SECRETS", "PASS", "PASSWD", "PASSWORD", "APIKEY"}
	urlWithSecret  = textfile.Pattern(`(://[^/\s:@]*:)([^/\s]+)@|(://)([\w.~-]{16,})@`) // a password, or a token in place of the user
	desktopHandles = []string{
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "SESSION_MANAGER",
		"SWAYSOCK", "I3SOCK", "HYPRLAND_INSTANCE_SIGNATURE", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "GPG_AGENT_INFO",
		"DOCKER_HOST", "CONTAINER_HOST", "TMUX", "STY", "KITTY_LISTEN_ON", "NVIM", "VSCODE_*",
	}
)

// LooksSecret reports whether a variable's name suggests a credential.
func LooksSecret(name string) bool {
	name = strings.ToUpper(name)
	if name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(word, end) }) {
			return true
		}
	}
	return false
}

// An Environment is the user's variables, and the part of them that commands get.
type Environment struct {
	user     map[string]string
	settings config.Sandbox
}

func newEnvironment(environ []string, settings config.Sandbox) *Environment {
	e := &Environment{map[string]string{}, settings}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		e.user[name] = value
	}
	return e
}

// User returns a variable as the user has it.
func (e *Environment) User(name string) string { return e.user[name] }

// Full returns the variables for a command outside the sandbox: all but noob's own key and log.
func (e *Environment) Full() map[string]string {
	vars := maps.Clone(e.user)
	delete(vars, "NOOB_API_KEY")
	delete(vars, "NOOB_EMIT")
	return vars
}

// Sandboxed returns the variables for a command in the sandbox.
func (e *Environment) Sandboxed() map[string]string {
	vars := e.Full()
	for name, value := range vars {
		switch {
		case matchesAny(e.settings.PassEnv, name):
		case LooksSecret(name) || matchesAny(desktopHandles, name) || matchesAny(e.settings.DropEnv, name):
			delete(vars, name)
		case !strings.HasSuffix(strings.ToUpper(name), "_PROXY"):
			// The address stays: without it a package manager would turn to the public registry.
			vars[name] = WithoutPasswords(value)
		}
	}
	return vars
}

// WithoutPasswords removes the user and password from each URL in text.
func WithoutPasswords(text string) string { return urlWithSecret().ReplaceAllString(text, "://") }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}
