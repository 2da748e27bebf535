// Package isolate moves a program into a network namespace that has only loopback.
package isolate

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"noob/core/sandbox"
)

// The program starts three times: outside, inside with the right to raise
// loopback, and inside without it, so that its children do not inherit that right.
const (
	stageVariable = "NOOB_BENCH_STAGE"
	stageRaising  = "raising"
	stageInside   = "inside"
)

// ErrRefused means that this system gives the user no network namespace.
var ErrRefused = errors.New("cannot make a network namespace; allow unprivileged user namespaces, or run as root")

// Enter returns nil only inside the namespace. Outside, it runs the program
// again in there and exits as that does.
func Enter() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	switch os.Getenv(stageVariable) {
	case stageInside:
		return onlyLoopback()
	case stageRaising:
		if err := sandbox.RaiseLoopback(); err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
		runtime.LockOSThread() // capabilities belong to a thread
		if err := errors.Join(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), os.Setenv(stageVariable, stageInside)); err != nil {
			return err
		}
		return syscall.Exec(self, os.Args, os.Environ())
	}
	return runInside(self)
}

func runInside(self string) error {
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), stageVariable+"="+stageRaising)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGTERM}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, unix.SIGINT, unix.SIGTERM)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	go func() {
		for stop := range stops {
			_ = cmd.Process.Signal(stop)
		}
	}()
	_ = cmd.Wait() // the code says it
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

// onlyLoopback keeps a stray variable from passing for isolation.
func onlyLoopback() error {
	interfaces, err := net.Interfaces()
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("%s is reachable; unset %s", found.Name, stageVariable)
		}
	}
	return err
}
