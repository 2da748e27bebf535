// Package sandbox runs shell commands within a policy, using the strongest
// means that the system offers.
package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"noob/core/config"
	"noob/core/gitdir"
	"noob/core/guard"
	"noob/core/network"
	"noob/core/policy"
)

// A Sandbox serves one session. It is safe for concurrent use.
type Sandbox struct {
	Features func() Features
	Gate     *network.Gate
	Mask     *policy.Mask // learns of the .env files that commands can read
	// Ask puts a question to the user.
	Ask func(ctx context.Context, question string) bool

	scanner guard.Scanner
	asking  sync.Mutex
	mu      sync.Mutex
	proxy   *network.Proxy
	jobs    map[*watch]bool
}

// A Command is one script or program to run.
type Command struct {
	Script     string
	Args       []string          // a program and its arguments, run in place of Script
	Env        map[string]string // laid over the environment last
	Dir        string
	Policy     *policy.Policy
	Network    string // a network mode of package config
	Loopback   bool   // the gate's rules allow all of it
	Outside    bool   // the user let this one run without the sandbox
	Background bool
	Beside     bool // the user goes on working while it runs, so it is watched as a background job is
	// Stdin, when set, must be a file or come to an end: Run waits for a read in progress.
	Stdin  io.Reader
	Output io.Writer
	Stderr io.Writer // Output when nil
	// Interrupt, once closed, has the program sent SIGINT. Run goes on waiting for it.
	Interrupt <-chan struct{}
	// Started, when set, is called once the program runs, which can be a while in a large project.
	Started func()
	// Undone is told when guarded files had to be restored.
	Undone func(guard.Report)
}

// Tier names the confinement in force under a policy.
func (s *Sandbox) Tier(p *policy.Policy) string {
	if p.Unconfined {
		return TierOff
	}
	return s.Features().Tier()
}

// Prepare does the guard's first look over the project, which the first command would otherwise wait for.
func (s *Sandbox) Prepare(ctx context.Context, p *policy.Policy) {
	if !p.Unconfined {
		s.scanner.Prepare(ctx, p)
	}
}

// Close releases the proxy and the guard's watches. Commands end with their contexts.
func (s *Sandbox) Close() {
	s.scanner.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proxy != nil {
		s.proxy.Close()
	}
}

// Run runs a command until it exits or ctx ends. Nothing it started is left running.
func (s *Sandbox) Run(ctx context.Context, c Command) (Exit, error) {
	args := c.Args
	if len(args) == 0 {
		args = []string{"bash", "-c", c.Script}
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return Exit{}, errors.New(args[0] + " is not installed or not on PATH")
	}
	sp := spec{Program: program, Args: args, Dir: c.Dir}
	env := c.Policy.Env.Full()
	w := &watch{Command: c}
	if sp.Confined = !c.Outside && !c.Policy.Unconfined; sp.Confined {
		env = c.Policy.Env.Sandboxed()
		if err := s.confine(ctx, &sp, env, w); err != nil {
			return Exit{}, err
		}
	} else {
		names, _ := fs.Glob(os.DirFS(c.Policy.Project), ".env*")
		for _, name := range names {
			s.Mask.LearnFile(filepath.Join(c.Policy.Project, name))
		}
	}
	if !c.Outside {
		if err := s.limitNetwork(ctx, &sp, env, c); err != nil {
			return Exit{}, err
		}
	}
	// Nobody is there to page, edit or type a password.
	for name, value := range map[string]string{"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0", "PWD": sp.Dir} {
		env[name] = value
	}
	maps.Copy(env, c.Env)
	for name, value := range env {
		sp.Env = append(sp.Env, name+"="+value)
	}
	if sp.Confined {
		defer s.keepWatch(ctx, w)()
	}
	return runSupervised(ctx, sp, c, s.Gate.AllowAddress)
}

func (s *Sandbox) confine(ctx context.Context, sp *spec, env map[string]string, w *watch) (err error) {
	p, features := w.Policy, s.Features()
	if err := useCache(env, p); err != nil {
		return err
	}
	sockets := p.Sockets()
	if w.Network == config.NetworkOff || w.Network == config.NetworkStrict { // these would look up names for it
		sockets = slices.Concat(sockets, []string{"/run/systemd/resolve/io.systemd.Resolve", "/run/nscd"})
	}
	if features.Namespaces {
		w.readOnly = slices.Concat(p.Guarded, p.Skills)
		if _, common := gitdir.Of(gitdir.Root(p.Project)); policy.Within(common, p.Writable...) {
			w.readOnly = append(w.readOnly, filepath.Join(common, "hooks"))
			if w.Background { // a server has no business with git, and the user goes on using it meanwhile
				w.readOnly = append(w.readOnly, common)
			}
		}
		w.readOnly = existing(w.readOnly)
		sp.Mounts = &mounts{Writable: p.Writable, ReadOnly: w.readOnly, Hidden: slices.Concat(p.Hidden, sockets), Open: existing(p.Open)}
	}
	if features.Landlock > 0 {
		sp.Landlock = &landlockRules{ABI: features.Landlock, Writable: p.Writable}
		if !features.Namespaces {
			sp.Landlock.Hidden, sp.Landlock.Open, sp.Landlock.Sockets = p.Hidden, existing(p.Open), sockets
			avoidSplitTemp(env, p)
		}
	}
	if w.baseline, err = s.scanner.Take(ctx, p, w.readOnly); err != nil {
		return err
	}
	sp.Baseline = w.baseline
	s.learn(w.baseline.EnvFiles)
	return nil
}

// avoidSplitTemp moves TMPDIR when it holds something hidden, since Landlock then allows no new files in it.
func avoidSplitTemp(env map[string]string, p *policy.Policy) {
	temp := policy.Real(os.TempDir())
	if slices.ContainsFunc(existing(p.Hidden), func(path string) bool { return policy.Within(path, temp) }) {
		env["TMPDIR"] = filepath.Join(p.Cache, "tmp")
		_ = os.Mkdir(env["TMPDIR"], 0o700)
	}
}

func (s *Sandbox) learn(envFiles []string) {
	for _, path := range envFiles {
		s.Mask.LearnFile(path)
	}
}

func (s *Sandbox) limitNetwork(ctx context.Context, sp *spec, env map[string]string, c Command) error {
	if c.Network == config.NetworkOpen {
		return nil
	}
	features := s.Features()
	if c.Network != config.NetworkOff && features.Filter {
		proxy, err := s.startProxy(c.Policy)
		if err != nil {
			return err
		}
		sp.Network = netFilter{Mode: netFiltered, Loopback: c.Loopback, Proxy: proxy.Port}
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
			env[name] = proxy.URL
		}
		env["NO_PROXY"], env["no_proxy"] = "localhost,127.0.0.1,::1", "localhost,127.0.0.1,::1"
		return nil
	}
	switch {
	case c.Network == config.Ask && s.Gate.AllowHost(ctx, network.Everywhere):
	case sp.Mounts != nil:
		sp.Mounts.OwnNetwork = true
	case features.Seccomp:
		sp.Network.Mode = netClosed
	default:
		return errors.New("this system cannot keep a command off the network, so it was not run; NOOB_NETWORK=open lifts that")
	}
	return nil
}

func (s *Sandbox) startProxy(p *policy.Policy) (_ *network.Proxy, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proxy == nil {
		s.proxy, err = network.StartProxy(s.Gate, p.Env.User)
	}
	return s.proxy, err
}

// existing keeps the paths that exist and lead through no symbolic link.
func existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil || policy.Real(path) != path
	})
}
