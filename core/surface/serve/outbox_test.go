package serve

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"noob/proto"
)

const flood = 3 * maxBacklog / 1000

// floodOutbox puts more into an outbox than it holds, closes it, and counts what it has taken.
func floodOutbox(serving context.Context, hangUp func()) (in *io.PipeReader, taken *atomic.Int64, closed chan struct{}) {
	in, out := io.Pipe()
	o, taken, closed := newOutbox(serving, out, hangUp), new(atomic.Int64), make(chan struct{})
	go func() {
		defer close(closed)
		defer o.close()
		for n := range flood {
			o.put(&proto.TextDelta{D: fmt.Sprint(n, strings.Repeat(".", 1000))})
			taken.Add(1)
		}
	}()
	synctest.Wait()
	return in, taken, closed
}

func TestAStalledClientHoldsTheWorkAndMissesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, taken, closed := floodOutbox(t.Context(), nil)
		if n := taken.Load(); n < flood/4 || n == flood {
			t.Errorf("%d of %d frames were taken with nobody reading", n, flood)
		}
		reader := proto.NewReader(in)
		for n := range flood {
			if frame, err := reader.Next(); err != nil || !strings.HasPrefix(frame.(*proto.TextDelta).D, fmt.Sprint(n, ".")) {
				t.Fatalf("frame %d is %.20v, %v", n, frame, err)
			}
		}
		<-closed
	})
}

func TestAStalledClientCannotKeepServeFromEnding(t *testing.T) {
	for _, ending := range []string{"signal", "hang-up"} {
		synctest.Test(t, func(t *testing.T) {
			serving, stop := context.WithCancel(t.Context())
			in, _, closed := floodOutbox(serving, stop)
			defer in.Close()
			if ending == "signal" {
				stop()
			} else {
				in.Close()
			}
			<-closed // or synctest reports a deadlock
		})
	}
}
