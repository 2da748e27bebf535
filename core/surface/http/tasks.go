package http

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"noob/proto"
)

// A task is a turn that outlives its request. Once ended it is only its result.
type task struct {
	outcome *tally
	cancel  context.CancelFunc
	done    chan struct{}
	size    int // once it has ended
}

// Beyond these the oldest ended tasks are forgotten. Their sessions stay on disk.
const (
	maxEndedTasks = 1000
	maxEndedBytes = 32 << 20
	longestWait   = 600
)

type tasks struct {
	mu         sync.Mutex
	byID       map[string]*task
	ended      []string // oldest first
	endedBytes int
	started    int
}

func (ts *tasks) add(t *task) (id string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.byID == nil {
		ts.byID = map[string]*task{}
	}
	// The count sorts them, and the rest keeps an id from meaning another task after a restart.
	ts.started++
	id = fmt.Sprintf("%08x-%s", ts.started, strings.ToLower(rand.Text()[:12]))
	t.outcome.result.ID, ts.byID[id] = id, t
	return id
}

func (ts *tasks) retire(id string, t *task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	r := t.outcome.now()
	t.size = len(r.Answer) + len(strings.Join(slices.Concat(r.Denied, r.Notes), ""))
	ts.ended, ts.endedBytes = append(ts.ended, id), ts.endedBytes+t.size
	for len(ts.ended) > maxEndedTasks || (ts.endedBytes > maxEndedBytes && len(ts.ended) > 1) {
		ts.endedBytes -= ts.byID[ts.ended[0]].size
		delete(ts.byID, ts.ended[0])
		ts.ended = ts.ended[1:]
	}
	close(t.done)
}

func (ts *tasks) find(id string) (*task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byID[id]; t != nil {
		return t, nil
	}
	return nil, refusal(http.StatusNotFound, proto.KindNotFound, fmt.Sprintf("there is no task %.60q", id), "GET /tasks lists those that are kept")
}

func (s *service) startTask(w http.ResponseWriter, r *http.Request) error {
	place, req, err := s.accept(context.Background(), w, r)
	if err != nil {
		return err
	}
	t := &task{outcome: newTally(), cancel: place.cancel, done: make(chan struct{})}
	id := s.tasks.add(t)
	queued := t.outcome.now()
	go func() {
		s.work(place, req, t.outcome, func(proto.Event) {})
		s.tasks.retire(id, t)
	}()
	w.Header().Set("Location", "/tasks/"+id)
	reply(w, http.StatusAccepted, queued)
	return nil
}

func (s *service) listTasks(w http.ResponseWriter, _ *http.Request) error {
	type row struct {
		ID      string         `json:"id"`
		Status  proto.JobState `json:"status"`
		Session string         `json:"session,omitempty"`
	}
	rows := []row{}
	s.tasks.mu.Lock()
	for id, t := range s.tasks.byID {
		r := t.outcome.now()
		rows = append(rows, row{id, r.Status, r.Session})
	}
	s.tasks.mu.Unlock()
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(b.ID, a.ID) })
	reply(w, http.StatusOK, map[string]any{"tasks": rows})
	return nil
}

func (s *service) showTask(w http.ResponseWriter, r *http.Request) error {
	t, err := s.tasks.find(r.PathValue("id"))
	if err != nil {
		return err
	}
	if wait := r.URL.Query().Get("wait"); wait != "" {
		seconds, err := strconv.Atoi(wait)
		if err != nil || seconds < 0 || seconds > longestWait {
			return invalid(fmt.Sprintf("wait is %.20q", wait), fmt.Sprintf("give whole seconds, up to %d", longestWait))
		}
		select {
		case <-t.done:
		case <-r.Context().Done():
		case <-time.After(time.Duration(seconds) * time.Second):
		}
	}
	reply(w, http.StatusOK, t.outcome.now())
	return nil
}

func (s *service) cancelTask(w http.ResponseWriter, r *http.Request) error {
	t, err := s.tasks.find(r.PathValue("id"))
	if err != nil {
		return err
	}
	t.cancel()
	<-t.done
	reply(w, http.StatusOK, t.outcome.now())
	return nil
}
