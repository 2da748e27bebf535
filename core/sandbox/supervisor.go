package sandbox

import (
	"encoding/json"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"syscall"

	"noob/core/guard"
	"noob/core/process"
)

// Every command runs under a supervisor: this same program, started under this
// name. It sets up the confinement, which Go cannot do between fork and exec,
// and it cleans up even when noob itself is killed.
const supervisorName = "noob-supervisor"

// In init, so that any program that links this package can be its own supervisor.
func init() {
	if os.Args[0] == supervisorName {
		syscall.Exit(supervise())
	}
}

// An order is a later message to a supervisor.
type order struct {
	Stop      bool
	Interrupt bool
	Verdict   int // the id of the report that it answers
	Allow     bool
}

// A report is a message from a supervisor.
type report struct {
	Error   string
	Started bool

	ID      int // asks whether the command may reach Address
	Address netip.AddrPort
	Stream  bool

	Done      bool
	Code      int
	Survivors bool
}

type supervisor struct {
	mu       sync.Mutex
	reports  *json.Encoder
	verdicts map[int]chan bool
	lastID   int
}

func supervise() int {
	const controlFD = 3
	syscall.CloseOnExec(controlFD)
	control := os.NewFile(controlFD, "control")
	orders := json.NewDecoder(control)
	s := &supervisor{reports: json.NewEncoder(control), verdicts: map[int]chan bool{}}
	var sp spec
	if orders.Decode(&sp) != nil {
		return 1
	}
	pid, err := s.launch(sp)
	if err != nil {
		s.send(report{Error: err.Error()})
		return 1
	}
	final := report{Done: true}
	if pid != 0 {
		s.send(report{Started: true})
		stop := make(chan struct{}, 2)
		go s.obey(orders, pid, stop)
		family := process.Watch(pid)
		select {
		case final.Code = <-family.Exit:
			final.Survivors = family.End()
		case <-stop:
			family.End()
			final.Code = 128 + int(syscall.SIGKILL)
		}
	}
	if !s.send(final) && sp.Baseline != nil {
		new(guard.Scanner).Restore(sp.Baseline)
	}
	return 0
}

func (s *supervisor) send(r report) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reports.Encode(r) == nil
}

func (s *supervisor) obey(orders *json.Decoder, pid int, stop chan<- struct{}) {
	for {
		var o order
		if orders.Decode(&o) != nil || o.Stop {
			stop <- struct{}{}
			return
		}
		if o.Interrupt {
			_ = syscall.Kill(pid, syscall.SIGINT) // it may have ended
			continue
		}
		s.mu.Lock()
		s.verdicts[o.Verdict] <- o.Allow
		delete(s.verdicts, o.Verdict)
		s.mu.Unlock()
	}
}

func (s *supervisor) mayReach(address netip.AddrPort, stream bool) bool {
	verdict := make(chan bool, 1)
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.verdicts[id] = verdict
	s.mu.Unlock()
	return s.send(report{ID: id, Address: address, Stream: stream}) && <-verdict
}

func (s *supervisor) launch(sp spec) (pid int, err error) {
	if err := sp.prepareProcess(); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // for good: the limits bind this thread, which ends with the goroutine
		if err = s.confineThread(sp); err != nil || sp.Program == "" {
			return
		}
		pid, err = syscall.ForkExec(sp.Program, sp.Args, &syscall.ProcAttr{
			Dir: sp.Dir, Env: sp.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
		})
	}()
	<-done
	return pid, err
}
