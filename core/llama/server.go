// Package llama runs a model on this machine: it picks one that fits, fetches
// it, and keeps a llama-server on loopback that outlives any one session.
package llama

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"noob/core/config"
	"noob/core/model"
	"noob/core/textfile"
)

// A Machine is this machine's place for models, and its one managed server.
type Machine struct {
	Config  *config.Config
	Environ []string
	Client  *model.Client
}

// A Process is the managed server as it was last started. Its record stays
// after it ends, so that the next one has the same address and key.
type Process struct {
	PID     int      `json:"pid"`
	Started string   `json:"started"` // tells it from a later process with the same pid
	Port    int      `json:"port"`
	Key     string   `json:"key"` // keeps web pages and other users out
	File    string   `json:"file"`
	Args    []string `json:"args"`
}

// Endpoint is where the process listens.
func (p Process) Endpoint() model.Endpoint {
	return model.Endpoint{BaseURL: fmt.Sprintf("http://127.0.0.1:%d/v1", p.Port), Key: p.Key}
}

// Running reports whether the process is still there.
func (p Process) Running() bool { return p.PID > 0 && p.Started != "" && startTime(p.PID) == p.Started }

func (m *Machine) getenv(name string) (value string) {
	for _, entry := range m.Environ {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value = v
		}
	}
	return value
}

func (m *Machine) dataDir() string {
	return filepath.Join(cmp.Or(m.getenv("XDG_DATA_HOME"), filepath.Join(cmp.Or(m.getenv("HOME"), m.Config.Dir), ".local", "share")), "noob")
}

// The record holds the key, so it is in the config directory, which commands cannot read.
func (m *Machine) recordPath() string { return filepath.Join(m.Config.Dir, "model-server.json") }

func (m *Machine) logPath() string { return filepath.Join(m.Config.Dir, "model-server.log") }

// Process returns the record of the newest server, which is zero if there has been none.
func (m *Machine) Process() (p Process) {
	if data, err := os.ReadFile(m.recordPath()); err != nil || json.Unmarshal(data, &p) != nil {
		return Process{}
	}
	return p
}

// Launch returns the server for a model file, and starts it if need be. It does not wait for the model to load.
func (m *Machine) Launch(ctx context.Context, file string) (Process, error) {
	if p := m.Process(); p.File == file && p.Running() {
		return p, nil
	}
	return m.relaunch(ctx, file)
}

// relaunch also replaces a server whose flags are no longer those of the settings.
func (m *Machine) relaunch(ctx context.Context, file string) (Process, error) {
	program, err := m.Program()
	if err == nil {
		err = checkGGUF(file)
	}
	if err != nil {
		return Process{}, err
	}
	args := m.arguments(ctx, program, file)
	release, err := m.lock(ctx)
	if err != nil {
		return Process{}, err
	}
	defer release()
	old := m.Process()
	if old.Running() && slices.Equal(old.Args, args) {
		return old, nil
	}
	old.stop()
	p := Process{Key: cmp.Or(old.Key, rand.Text()), File: file, Args: args}
	if p.Port, err = freePort(old.Port); err == nil {
		err = m.spawn(program, &p)
	}
	if err != nil {
		return Process{}, fmt.Errorf("cannot start %s: %w", program, err)
	}
	return p, nil
}

func (m *Machine) lock(ctx context.Context) (release func(), err error) {
	if err := errors.Join(os.MkdirAll(m.Config.Dir, 0o700), os.MkdirAll(m.dataDir(), 0o700), ctx.Err()); err != nil {
		return nil, err
	}
	for {
		if release, err = textfile.LockFolder(ctx, m.dataDir()); !errors.Is(err, textfile.ErrBusy) {
			return release, err
		}
	}
}

func freePort(preferred int) (int, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", preferred))
	if err != nil {
		if preferred != 0 {
			return freePort(0)
		}
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (m *Machine) spawn(program string, p *Process) error {
	log, err := os.OpenFile(m.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	// The address comes last, so that no extra flag can take the server off loopback.
	cmd := m.command(context.Background(), program, slices.Concat(p.Args, []string{"--host", "127.0.0.1", "--port", strconv.Itoa(p.Port)})...)
	cmd.Env = append(cmd.Env, "LLAMA_API_KEY="+p.Key)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.PID, p.Started = cmd.Process.Pid, startTime(cmd.Process.Pid)
	go cmd.Wait() //nolint:errcheck // its log says why it ended
	record, _ := json.Marshal(p)
	if err := textfile.Write(m.recordPath(), record, 0o600); err != nil {
		p.stop() // nobody could find it again
		return err
	}
	return nil
}

const (
	pollEvery    = 25 * time.Millisecond
	stopPatience = 5 * time.Second
)

// AwaitReady waits for the model to load, however long that takes.
func (m *Machine) AwaitReady(ctx context.Context, p Process) error {
	for {
		if server, err := m.Client.Survey(ctx, p.Endpoint()); err == nil && !server.Loading {
			return nil
		}
		if !p.Running() {
			return fmt.Errorf("llama-server ended while loading %s (%s); see %s, and try a smaller model or a lower NOOB_CTX", Name(p.File), m.lastWords(), m.logPath())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// lastWords picks from the log its first error, which the later ones follow from.
func (m *Machine) lastWords() (words string) {
	log, _ := os.ReadFile(m.logPath())
	for words = range strings.Lines(string(log)) {
		if strings.Contains(strings.ToLower(words), "error") {
			break
		}
	}
	return textfile.OneLine(words, 200)
}

// Stop ends the server, and says what happened.
func (m *Machine) Stop(ctx context.Context) (string, error) {
	if !m.Process().Running() {
		return "no model is running here", nil
	}
	release, err := m.lock(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	p := m.Process()
	if p.stop(); p.Running() {
		return "", fmt.Errorf("llama-server (pid %d) does not end; it may be stuck in a driver", p.PID)
	}
	return "stopped " + Name(p.File) + "; it starts again when noob needs it, until you unset local-model", nil
}

func (p Process) stop() {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if p.Running() {
			_ = syscall.Kill(-p.PID, signal) // it leads its own group
		}
		for deadline := time.Now().Add(stopPatience); p.Running() && time.Now().Before(deadline); {
			time.Sleep(pollEvery)
		}
	}
}
