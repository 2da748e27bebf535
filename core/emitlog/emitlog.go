// Package emitlog appends events to the file in NOOB_EMIT, each in one write,
// so that several processes can share it.
package emitlog

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"noob/proto"
)

// A Log is one writer, used from one goroutine at a time. A nil one does nothing.
type Log struct {
	file   *os.File
	suffix string // closes a frame with its writer's name
	buf    []byte
}

// Open starts a writer whose frames have a src of their own.
func Open(path string) (*Log, error) {
	// Without O_NONBLOCK, a pipe that nobody reads would hold up the start.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if errors.Is(err, syscall.ENXIO) {
		return nil, fmt.Errorf("NOOB_EMIT is ignored: nothing reads the pipe %s; start its reader first", path)
	} else if err != nil {
		return nil, fmt.Errorf("NOOB_EMIT is ignored: %w; name a file in a folder that you can write to", err)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		_ = file.Chmod(0o600)
	}
	return &Log{file: file, suffix: fmt.Sprintf(`,"src":"noob-%d-%x"}`+"\n", os.Getpid(), time.Now().UnixNano())}, nil
}

// Write appends any event but a reply.
func (l *Log) Write(event proto.Event) {
	if _, isReply := event.(*proto.Reply); l == nil || isReply {
		return
	}
	var err error
	if l.buf, err = proto.Append(l.buf[:0], event); err != nil {
		return
	}
	l.buf = append(l.buf[:len(l.buf)-len("}\n")], l.suffix...)
	_ = l.file.SetWriteDeadline(time.Now().Add(time.Second)) // for a pipe whose reader has stalled
	if _, err := l.file.Write(l.buf); os.IsTimeout(err) {
		l.file.Close() // the log never holds up the run again
	}
}

// Close ends the writer.
func (l *Log) Close() {
	if l != nil {
		l.file.Close()
	}
}
