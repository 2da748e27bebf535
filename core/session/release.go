package session

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// hold takes a saved session's lock without reading it. Close the file to let go.
func (st Store) hold(id string) (*os.File, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	log := appender{path: st.path(id)}
	if err := log.open(0); err != nil {
		return nil, err
	}
	err := log.lock(id)
	return log.file, err
}

func (st Store) holder(id string) (pid int) {
	file, err := st.hold(id)
	if held, ok := errors.AsType[*HeldError](err); ok {
		return int(held.PID)
	}
	file.Close()
	return 0
}

// How long a holder gets to end, after each signal.
const takeOverPatience = 3 * time.Second

// TakeOver ends the process that holds a session, and returns once the session
// is free. Given a pid, it leaves any other holder alone.
func (st Store) TakeOver(id string, pid int) {
	holder := st.holder(id)
	if holder <= 1 || holder == os.Getpid() || (pid != 0 && holder != pid) {
		return
	}
	process, err := os.FindProcess(holder)
	// The holder may be in a container or on another machine, where its number means another process.
	if err != nil || !hasOpen(holder, st.path(id)) {
		return
	}
	// A core that writes to a dead link cannot finish in order.
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		_ = process.Signal(signal) // the lock says whether it worked
		for deadline := time.Now().Add(takeOverPatience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			if st.holder(id) != holder {
				return
			}
		}
	}
}

func hasOpen(pid int, path string) bool {
	wanted, err := os.Stat(path)
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return err == nil && slices.ContainsFunc(links, func(link string) bool {
		open, err := os.Stat(link)
		return err == nil && os.SameFile(open, wanted)
	})
}

// Delete removes sessions, and their lines in the Index. It returns those that
// are gone, and a problem for each of the others.
func (st Store) Delete(ids []string) (gone []string, problems []error) {
	isGone := map[string]bool{}
	for _, id := range ids {
		if err := st.delete(id); err != nil {
			problems = append(problems, err)
		} else if !isGone[id] {
			gone, isGone[id] = append(gone, id), true
		}
	}
	if err := st.unindex(isGone); err != nil {
		problems = append(problems, fmt.Errorf("%s still names the deleted sessions: %w", st.Index, err))
	}
	return gone, problems
}

func (st Store) delete(id string) error {
	file, err := st.hold(id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if _, held := errors.AsType[*HeldError](err); held {
			return fmt.Errorf("session %s is open, and stays; close it first", id)
		}
		return err
	}
	defer file.Close()
	// The transcript goes last, so that a failure leaves the session in the list.
	for _, path := range []string{st.recordPath(id), st.path(id)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("session %s stays: %w; check that folder's permissions", id, err)
		}
	}
	return nil
}
