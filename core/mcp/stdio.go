package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"noob/core/policy"
	"noob/core/sandbox"
)

// exitPatience is how long a server has to leave by itself once its input is closed.
const exitPatience = 300 * time.Millisecond

// A Confine runs a command in the session's sandbox, until it exits or ctx ends.
type Confine func(ctx context.Context, server string, c sandbox.Command) (sandbox.Exit, error)

// A run is a program that is ready to start.
type run func(ctx context.Context, stdin io.Reader, stdout io.Writer) (sandbox.Exit, error)

// prepare finds the server's program, and settles where it runs.
func (l *link) prepare(s Server, p *policy.Policy, confine Confine) (run, error) {
	vars, at := s.environment(p), site{p, p.Abs(s.Dir)}
	argv, err := findProgram(s.Command, at.dir, vars["PATH"])
	if err != nil {
		return nil, err
	}
	switch s.place(argv, at) {
	case confined:
		if confine == nil {
			return nil, errors.New("it needs a sandbox, and there is none here")
		}
		l.remark = `It runs in the sandbox, as the model could change its code; "sandbox": false in its entry gives it your rights.`
		if s.Sandbox == always {
			l.remark = "It runs in the sandbox, as its entry says."
		}
		return func(ctx context.Context, stdin io.Reader, stdout io.Writer) (sandbox.Exit, error) {
			return confine(ctx, s.Name, sandbox.Command{Args: argv, Env: s.Env, Dir: at.dir, Policy: p, Stdin: stdin, Output: stdout, Stderr: l.log})
		}, nil
	case elsewhere:
		l.remark = `It was started outside the project; "cwd": "." in its entry changes that.`
		if at.dir, err = moveOut(argv, p); err != nil {
			return nil, err
		}
	}
	if s.Sandbox != never {
		p.DropReachable(vars)
	}
	vars["PWD"] = at.dir
	var env []string
	for name, value := range vars {
		env = append(env, name+"="+value)
	}
	return func(ctx context.Context, stdin io.Reader, stdout io.Writer) (sandbox.Exit, error) {
		return sandbox.RunProgram(ctx, sandbox.Program{Argv: argv, Env: env, Dir: at.dir, Stdin: stdin, Stdout: stdout, Stderr: l.log})
	}, nil
}

// start runs the server's program, and sets how the link is cut.
func (l *link) start(s Server, p *policy.Policy, confine Confine) (sdk.Transport, error) {
	run, err := l.prepare(s, p, confine)
	if err != nil {
		return nil, err
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), requests.Close())
	}

	ctx, kill := context.WithCancel(context.Background())
	exited := make(chan struct{})
	go func() {
		exit, err := run(ctx, stdin, stdout)
		if err == nil {
			err = fmt.Errorf("it exited with code %d", exit.Code)
		}
		l.exit.Store(&err)
		stdin.Close()
		stdout.Close()
		close(exited)
	}()
	l.cut = func() {
		requests.Close()
		defer time.AfterFunc(exitPatience, kill).Stop()
		<-exited
		kill()
	}
	messages, filtered := io.Pipe()
	go func() {
		defer replies.Close()
		filtered.CloseWithError(sift(replies, filtered, l.log))
	}()
	return &sdk.IOTransport{Reader: messages, Writer: requests}, nil
}

// sift passes on the lines that are messages. Many servers also print banners and logs to their output.
func sift(output io.Reader, messages, log io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	for lines.Scan() {
		line, to := bytes.TrimSpace(lines.Bytes()), log
		if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) {
			to = messages
		}
		if _, err := to.Write(append(line[:len(line):len(line)], '\n')); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return lines.Err()
}

// findProgram looks along the server's own PATH. A whole command line in place of the program is split.
func findProgram(command []string, dir, path string) ([]string, error) {
	candidates := []string{filepath.Join(dir, command[0])}
	if filepath.IsAbs(command[0]) {
		candidates = command[:1]
	} else if !strings.Contains(command[0], "/") {
		candidates = nil
		for _, folder := range filepath.SplitList(path) {
			if filepath.IsAbs(folder) {
				candidates = append(candidates, filepath.Join(folder, command[0]))
			}
		}
	}
	for _, candidate := range candidates {
		if _, err := exec.LookPath(candidate); err == nil {
			return append([]string{candidate}, command[1:]...), nil
		}
	}
	if words, _ := split(command[0]); len(words) > 1 && len(words[0]) < len(command[0]) {
		return findProgram(append(words, command[1:]...), dir, path)
	}
	return nil, fmt.Errorf("its program %.200q is not installed, not on the PATH or not executable", command[0])
}
