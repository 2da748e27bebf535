package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"time"
)

// An Exit is how a command ended.
type Exit struct {
	Code      int
	Survivors bool // it left processes running, which were stopped
}

// A Program is one that the user set up, such as an MCP server.
type Program struct {
	Argv           []string // the first is an absolute path
	Env            []string
	Dir            string
	Stdin          io.Reader // as for a Command
	Stdout, Stderr io.Writer
}

// RunProgram runs a program without confinement until it exits or ctx ends.
// Nothing it started is left running, even when noob is killed.
func RunProgram(ctx context.Context, p Program) (Exit, error) {
	streams := Command{Stdin: p.Stdin, Output: p.Stdout, Stderr: cmp.Or(p.Stderr, io.Discard)}
	return runSupervised(ctx, spec{Program: p.Argv[0], Args: p.Argv, Env: p.Env, Dir: p.Dir}, streams, nil)
}

type addressJudge func(ctx context.Context, address netip.AddrPort, stream bool) bool

// runSupervised runs a spec until it ends or ctx does, on the streams of c.
func runSupervised(ctx context.Context, sp spec, c Command, mayReach addressJudge) (Exit, error) {
	pair, err := socketPair()
	if err != nil {
		return Exit{}, err
	}
	control, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer control.Close()
	cmd := &exec.Cmd{
		Path: ownProgram(), Args: []string{supervisorName}, Env: supervisorEnv(), Dir: "/",
		Stdin: c.Stdin, Stdout: c.Output, Stderr: c.Stderr, ExtraFiles: []*os.File{theirs},
		SysProcAttr: sp.attributes(),
		WaitDelay:   50 * time.Millisecond, // the pipe may have been handed to a process that is not ours
	}
	if c.Stderr == nil {
		cmd.Stderr = c.Output
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return Exit{}, err
	}
	defer cmd.Wait() //nolint:errcheck // the final report says how it went

	var mu sync.Mutex
	send := func(message any) {
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(control).Encode(message) // a dead supervisor shows in the reports
	}
	send(sp)
	ctx, cancel := context.WithCancel(ctx)
	var judging sync.WaitGroup
	defer judging.Wait()
	defer cancel()
	defer context.AfterFunc(ctx, func() { send(order{Stop: true}) })()
	judging.Go(func() {
		select {
		case <-c.Interrupt:
			send(order{Interrupt: true})
		case <-ctx.Done():
		}
	})

	for reports := json.NewDecoder(control); ; {
		var r report
		switch err := reports.Decode(&r); {
		case err != nil:
			return Exit{}, errors.New("the command's supervisor was killed")
		case r.Error != "":
			return Exit{}, errors.New(r.Error)
		case r.Done:
			return Exit{r.Code, r.Survivors}, nil
		case !r.Started:
			judging.Go(func() { send(order{Verdict: r.ID, Allow: mayReach(ctx, r.Address, r.Stream)}) })
		case c.Started != nil:
			c.Started()
		}
	}
}

func supervisorEnv() []string {
	return []string{"GOMAXPROCS=2", "TMPDIR=" + os.TempDir()}
}
