package tap

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"slices"

	"noob/proto"
	"noob/tail"
)

// runs shares the events of a log out among its runs.
type runs struct {
	all      []*run
	byWriter map[string]*run
}

// add returns the run that an event belongs to, and whether it is the first of it.
func (rs *runs) add(event proto.Event) (r *run, first bool) {
	writer := event.Head().Src
	r = rs.byWriter[writer]
	if _, starts := event.(*proto.SessionStart); starts || r == nil {
		if r != nil {
			r.ended = true
		} else if rs.byWriter == nil {
			rs.byWriter = map[string]*run{}
		}
		r, first = &run{writer: writer}, true
		rs.all, rs.byWriter[writer] = append(rs.all, r), r
	}
	r.add(event)
	return r, first
}

// shelve forgets the oldest runs' events, but for those of one run and so many others.
func (rs *runs) shelve(keep *run, others int) {
	for i := len(rs.all) - 1; i >= 0; i-- {
		if r := rs.all[i]; r != keep {
			if others -= len(r.events); others < 0 {
				r.shelved, r.events, r.times = r.shelved+len(r.events), nil, nil
			}
		}
	}
}

// A source is where in a log a run is.
type source struct {
	writer string
	nth    int             // among that writer's runs
	others map[string]bool // the other writers
}

func (rs *runs) sourceOf(r *run) source {
	s := source{writer: r.writer, others: map[string]bool{}}
	for _, earlier := range rs.all[:slices.Index(rs.all, r)] {
		if earlier.writer == r.writer {
			s.nth++
		}
	}
	for writer := range rs.byWriter {
		s.others[writer] = writer != r.writer
	}
	return s
}

// reread returns a run's first count events, or fewer if the file no longer has them.
func (s source) reread(ctx context.Context, path string, count int) (events []proto.Event) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines, sifted := io.Pipe()
	defer lines.Close()
	go func() { sifted.CloseWithError(s.sift(ctx, path, sifted)) }()
	nth := -1
	_ = tail.Read(ctx, lines, func(u tail.Update) { // a failure leaves too few
		for _, event := range u.Events {
			if event.Head().Src != s.writer {
				continue
			}
			if _, starts := event.(*proto.SessionStart); starts || nth < 0 {
				nth++
			}
			if nth == s.nth && len(events) < count {
				events = append(events, event)
			}
		}
		if len(events) == count {
			stop()
		}
	})
	return events
}

// sift copies a log without the other writers' lines, which are then never decoded.
func (s source) sift(ctx context.Context, path string, to io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	const size = 256 << 10
	in, out, field := bufio.NewScanner(file), bufio.NewWriterSize(to, size), []byte(`"src":"`)
	in.Buffer(make([]byte, size), math.MaxInt)
	own := []byte(string(field) + s.writer)
	for in.Scan() && ctx.Err() == nil {
		line := in.Bytes()
		_, rest, _ := bytes.Cut(line, field)
		if writer, _, _ := bytes.Cut(rest, []byte(`"`)); !s.others[string(writer)] || bytes.Contains(rest, own) {
			_, _ = out.Write(line) // Flush reports a failure
			_ = out.WriteByte('\n')
		}
	}
	return cmp.Or(out.Flush(), in.Err())
}
