package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// endings are the signals that ask a process to end. A command that has nothing to finish leaves them alone.
func endings() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

// until returns a context that one of the signals ends. They stay caught for as long as the process lasts.
func until(signals ...os.Signal) context.Context {
	ctx, _ := signal.NotifyContext(context.Background(), signals...)
	return ctx
}

// untilStopped is for a command that takes Ctrl-C as one more request to end.
func untilStopped() context.Context { return until(append(endings(), os.Interrupt)...) }

// outliveReaders makes a reader that has gone a failed write, so that sessions still close in order.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
