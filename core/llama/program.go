package llama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"noob/core/policy"
)

// policy says what the model's commands can write from the current folder. The server runs outside the sandbox, so it takes nothing from there.
func (m *Machine) policy() *policy.Policy {
	dir, _ := os.Getwd()
	if dir = policy.Real(cmp.Or(dir, "/")); policy.Within(policy.Real(cmp.Or(m.getenv("HOME"), "/")), dir) { // which is no project, and holds ~/.local/bin
		dir = "/nonexistent"
	}
	return policy.New(dir, m.Config.Dir, m.Config.Settings(), m.Environ)
}

// Program finds llama-server.
func (m *Machine) Program() (string, error) {
	named := m.Config.Settings().Local.Program
	if !strings.Contains(named, "/") {
		if path, found := m.policy().Installed(cmp.Or(named, "llama-server")); found {
			return path, nil
		}
	} else if path, err := exec.LookPath(named); err == nil {
		return filepath.Abs(path)
	}
	if named != "" {
		return "", fmt.Errorf("NOOB_LLAMA_SERVER names %s, which cannot be run; give its whole path, or unset it", named)
	}
	if path, err := exec.LookPath(filepath.Join(m.dataDir(), "llama", "bin", "llama-server")); err == nil && filepath.IsAbs(path) {
		return path, nil
	}
	return "", errors.New("llama-server is not installed; run make llama in noob's source folder, or install llama.cpp and put it on the PATH, outside the project")
}

const (
	usualWindow = 32768
	idleSeconds = 900
)

// Name is what a model file is called in requests and on screen.
func Name(file string) string {
	return shardSuffix().ReplaceAllString(strings.TrimSuffix(filepath.Base(file), ".gguf"), "")
}

// arguments gives one slot the whole window: a second slot would take a request
// away from the first one's cache. Layers go to the GPU as far as they fit, which is llama.cpp's default.
func (m *Machine) arguments(ctx context.Context, program, file string) []string {
	settings := m.Config.Settings()
	window := strconv.Itoa(cmp.Or(settings.ChosenWindow(), usualWindow))
	args := []string{"--model", file, "--alias", Name(file), "--jinja", "--parallel", "1", "--ctx-size", window}
	// Progress is reported, and a cancel noticed, only between batches. One of the usual 2,048 can take a CPU minutes.
	if !slices.ContainsFunc(settings.Local.Args, func(arg string) bool { return arg == "-ub" || arg == "--ubatch-size" }) {
		args = append(args, "--batch-size", "512")
	}
	help := m.output(ctx, program, "--help")
	for _, newer := range [][]string{{"--sleep-idle-seconds", strconv.Itoa(idleSeconds)}, {"--no-webui"}, {"--offline"}} {
		if strings.Contains(help, newer[0]) {
			args = append(args, newer...)
		}
	}
	for _, companion := range [][2]string{{"--mmproj", projectorPath(file)}, {"--chat-template-file", strings.TrimSuffix(file, ".gguf") + ".jinja"}} {
		if _, err := os.Stat(companion[1]); err == nil {
			args = append(args, companion[:]...)
		}
	}
	return append(args, settings.Local.Args...)
}

func projectorPath(file string) string {
	return filepath.Join(filepath.Dir(file), "mmproj-"+Name(file)+".gguf")
}

func (m *Machine) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/" // it outlives the project
	cmd.Env = slices.DeleteFunc(m.policy().OutsideEnviron(), func(entry string) bool { return strings.HasPrefix(entry, "NOOB_") })
	return cmd
}

func (m *Machine) output(ctx context.Context, program, flag string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, _ := m.command(ctx, program, flag).CombinedOutput() // one that fails lists nothing
	return string(out)
}
