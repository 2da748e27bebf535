package term

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"
	"time"

	"noob/core/host"
	"noob/core/surface/term/ink"
	"noob/proto"
)

// A link stands between the host and the screen, so that neither ever waits for the other.
type link struct {
	host   *host.Host // set before the first job runs
	jobs   mailbox[func()]
	inbox  mailbox[any] // events, and functions for the screen's goroutine
	closed chan struct{}

	mu      sync.Mutex
	lastReq int
	replies map[string]func(*proto.Reply)
	queue   []proto.Queued // as the host has it now, ahead of the screen
}

type mailbox[T any] struct {
	mu    sync.Mutex
	items []T
	ring  chan struct{}
}

func (m *mailbox[T]) put(item T) {
	m.mu.Lock()
	m.items = append(m.items, item)
	m.mu.Unlock()
	select {
	case m.ring <- struct{}{}:
	default:
	}
}

func (m *mailbox[T]) take() (items []T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	items, m.items = m.items, nil
	return items
}

// Messages from a link.
type (
	arrived     struct{}
	startFailed struct{ error }
	hostQuit    struct{}
)

// eventGap gathers events into at most 30 frames a second.
const eventGap = 33 * time.Millisecond

// newLink starts the host while the prompt is already on the screen.
func newLink(opts host.Options, tell func(msg any)) *link {
	l := &link{closed: make(chan struct{}), replies: map[string]func(*proto.Reply){}}
	l.jobs.ring, l.inbox.ring = make(chan struct{}, 1), make(chan struct{}, 1)
	go func() {
		for range l.inbox.ring {
			tell(arrived{})
			time.Sleep(eventGap)
		}
	}()
	go func() {
		defer close(l.closed)
		var err error
		if l.host, err = host.New(opts, l.sink); err != nil {
			tell(startFailed{err})
			return
		}
		go func() {
			<-l.host.Quit()
			tell(hostQuit{})
		}()
		l.work()
		l.host.Abort()
		l.host.Close()
	}()
	return l
}

func (l *link) work() {
	for range l.jobs.ring {
		for _, job := range l.jobs.take() {
			if job == nil {
				return
			}
			job()
		}
	}
}

// close ends the session, after the commands that were sent.
func (l *link) close() <-chan struct{} {
	l.jobs.put(nil)
	return l.closed
}

func (l *link) sink(event proto.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e := event.(type) {
	case *proto.QueueState:
		l.queue = e.Prompts
	case *proto.Reply:
		if done := l.replies[e.Req]; done != nil {
			delete(l.replies, e.Req)
			done(e)
		}
		return
	}
	l.inbox.put(event)
}

func (l *link) send(cmd proto.Command) { l.jobs.put(func() { l.host.Send(cmd) }) }

// call is for jobs. Its done runs inside the host's sink.
func call[R any](l *link, cmd proto.Command, done func(R, *proto.Failure)) {
	l.mu.Lock()
	l.lastReq++
	cmd.Head().Req = strconv.Itoa(l.lastReq)
	l.replies[cmd.Head().Req] = func(reply *proto.Reply) {
		var result R
		_ = json.Unmarshal(reply.Result, &result) // a failure has none
		done(result, reply.Error)
	}
	l.mu.Unlock()
	l.host.Send(cmd)
}

// onScreen makes a function run on the screen's goroutine, in order with the events.
func onScreen[R any](l *link, done func(R, *proto.Failure)) func(R, *proto.Failure) {
	return func(result R, failure *proto.Failure) { l.inbox.put(func() { done(result, failure) }) }
}

func request[R any](l *link, cmd proto.Command, done func(R, *proto.Failure)) {
	l.jobs.put(func() { call(l, cmd, onScreen(l, done)) })
}

// submit sends a prompt, with the files that its mentions name.
func (l *link) submit(text string, mentions [][3]string, done func(struct{}, *proto.Failure)) {
	l.jobs.put(func() {
		prompt := &proto.PromptSubmit{Text: text}
		for _, spellings := range mentions {
			if path := l.findMention(spellings); path != "" && !slices.Contains(prompt.Files, path) {
				prompt.Files = append(prompt.Files, path)
			}
		}
		call(l, prompt, onScreen(l, done))
	})
}

// findMention is for jobs. Asked for one path that exists, the host does not list the project.
func (l *link) findMention(spellings [3]string) string {
	for _, query := range slices.Compact([]string{spellings[1], spellings[0]}) {
		found := make(chan []string, 1)
		call(l, &proto.FileSearch{Query: query, Limit: 1}, func(r proto.Paths, _ *proto.Failure) { found <- r.Paths })
		if paths := <-found; len(paths) > 0 && slices.Contains(spellings[:], paths[0]) {
			return paths[0]
		}
	}
	return ""
}

// retract takes back so many queued prompts, the newest first.
func (l *link) retract(most int, done func(proto.Queued, *proto.Failure)) {
	l.jobs.put(func() {
		l.mu.Lock()
		queue := ink.Last(l.queue, most)
		l.mu.Unlock()
		for _, queued := range slices.Backward(queue) {
			call(l, &proto.PromptRetract{ID: queued.ID}, onScreen(l, done))
		}
	})
}
