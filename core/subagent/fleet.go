// Package subagent schedules the agents that work for another, and holds their
// reports until the conversation takes them.
package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/textfile"
	"noob/proto"
)

// So many may be started for one message of the user's, the turns that their reports start included.
const maxPerMessage = 32

// An Order describes a job.
type Order struct {
	Prompt   string
	Tools    string // its profile or role, for showing
	Detached bool   // its report comes through Reports, not Wait
	Changes  bool   // it may alter the project
	Lanes    int    // how many jobs may run at once
	Limit    time.Duration
	// Work does the job. No two that run at once have the same lane.
	Work func(ctx context.Context, id string, lane int) (result string, err error)
}

// A Job is one sub-agent.
type Job struct {
	Order
	ID string

	state   proto.JobState
	lane    int
	started time.Time
	took    time.Duration
	cancel  context.CancelCauseFunc
	done    chan struct{}
	report  Report // set before done is closed
}

// A Fleet is the sub-agents of one session. It is safe for concurrent use.
type Fleet struct {
	Emit func(proto.Event)
	// Ready is told when Reports has something new.
	Ready func()

	mu      sync.Mutex
	running sync.WaitGroup
	jobs    []*Job
	reports []Report
	lastID  int

	// Since the user's last message:
	ordered []Order
	barred  string // why no more may start
	polled  bool
}

// NewMessage lifts the limits that keep the model from looping by itself.
func (f *Fleet) NewMessage() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ordered, f.barred, f.polled = nil, "", false
}

// Ordered counts the jobs with these tools since the user's last message.
func (f *Fleet) Ordered(tools string) (count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, order := range f.ordered {
		if order.Tools == tools {
			count++
		}
	}
	return count
}

// Start queues a job.
func (f *Fleet) Start(order Order) (*Job, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	same := func(other Order) bool { return other.Prompt == order.Prompt && other.Tools == order.Tools }
	switch {
	case f.barred != "":
		return nil, proto.Fail(proto.KindDenied, f.barred+", so no other may start until the user's next message", "tell the user, or do the work yourself")
	case len(f.ordered) >= maxPerMessage || f.count(isLive) >= 2*maxPerMessage:
		return nil, proto.Fail(proto.KindDenied, "too many sub-agents have been started", "use their reports, or do the work yourself")
	case slices.ContainsFunc(f.ordered, same) || f.count(func(j *Job) bool { return isLive(j) && same(j.Order) }) > 0:
		return nil, proto.Fail(proto.KindDenied, "a sub-agent was already given this very task", "use its report, which comes by itself")
	}
	f.lastID++
	job := &Job{Order: order, ID: fmt.Sprint("agent-", f.lastID), state: proto.JobQueued, done: make(chan struct{})}
	order.Work = nil // it holds the sub-agent's whole conversation
	f.jobs, f.ordered = append(f.listed(), job), append(f.ordered, order)
	f.Emit(&proto.AgentSpawn{AgentID: job.ID, Prompt: order.Prompt, Tools: order.Tools})
	f.Emit(&proto.AgentState{AgentID: job.ID, State: proto.JobQueued})
	f.dispatch()
	return job, nil
}

func isLive(j *Job) bool    { return !j.state.Ended() }
func isRunning(j *Job) bool { return j.state == proto.JobRunning }

func (f *Fleet) count(matches func(*Job) bool) (n int) {
	for _, job := range f.jobs {
		if matches(job) {
			n++
		}
	}
	return n
}

// hasLane also gives one job that the parent waits for the parent's own place, or the turn would last as long as every detached job.
func (f *Fleet) hasLane(job *Job) bool {
	return f.count(isRunning) < max(job.Lanes, 1) || (!job.Detached && f.count(func(j *Job) bool { return isRunning(j) && !j.Detached }) == 0)
}

func (f *Fleet) dispatch() {
	for _, job := range f.jobs {
		if job.state != proto.JobQueued || !f.hasLane(job) {
			continue
		}
		for f.count(func(other *Job) bool { return isRunning(other) && other.lane == job.lane }) > 0 {
			job.lane++
		}
		ctx, cancel := context.WithCancelCause(context.Background())
		job.state, job.started, job.cancel = proto.JobRunning, time.Now(), cancel
		f.Emit(&proto.AgentState{AgentID: job.ID, State: proto.JobRunning})
		f.running.Go(func() { f.run(ctx, job) })
	}
}

// A stop is why a job was canceled.
type stop string

func (s stop) Error() string { return string(s) }

func (f *Fleet) run(ctx context.Context, job *Job) {
	defer job.cancel(nil)
	if job.Limit > 0 {
		overdue := fmt.Errorf("stopped after %v, the limit in NOOB_TASK_WALL_CLOCK_S", job.Limit)
		defer time.AfterFunc(job.Limit, func() { job.cancel(overdue) }).Stop()
	}
	result, err := job.Work(ctx, job.ID, job.lane)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	f.mu.Lock()
	job.took = time.Since(job.started)
	f.settle(job, result, err)
	f.dispatch()
	f.mu.Unlock()
	f.Ready()
}

func (f *Fleet) settle(job *Job, result string, err error) {
	job.state, job.report, job.Work = proto.JobDone, Report{ID: job.ID, Status: OK, Result: result}, nil
	detail := ""
	if err != nil {
		job.state, job.report.Status, detail = proto.JobFailed, Failed, textfile.OneLine(err.Error(), 400)
		if errors.As(err, new(stop)) {
			job.state, job.report.Status = proto.JobCanceled, Canceled
		}
		job.report.Result = strings.TrimSpace(err.Error() + "\n" + result)
	}
	if job.Detached {
		f.reports = append(f.reports, job.report)
	}
	f.Emit(&proto.AgentState{AgentID: job.ID, State: job.state, Detail: detail})
	close(job.done)
}

// seen bars replacements from the moment that the model learns of a bad end.
func (f *Fleet) seen(report Report) {
	if report.Status != OK {
		f.barred = report.ID + map[string]string{Failed: " failed", Canceled: " was canceled"}[report.Status]
	}
}

// Wait returns the report of a job that is not detached. The job ends with ctx.
func (f *Fleet) Wait(ctx context.Context, job *Job) Report {
	defer context.AfterFunc(ctx, func() { _, _ = f.Cancel(job.ID, "the turn was stopped") })()
	<-job.done
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen(job.report)
	return job.report
}

// Reports hands over the reports of detached jobs, each once.
func (f *Fleet) Reports() []Report {
	f.mu.Lock()
	defer f.mu.Unlock()
	reports := f.reports
	f.reports = nil
	for _, report := range reports {
		f.seen(report)
	}
	return reports
}

// Cancel stops one job, or proto.AllAgents, and says what it did.
func (f *Fleet) Cancel(id, why string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id = strings.ToLower(strings.TrimSpace(id)); strings.Trim(id, "0123456789") == "" {
		id = "agent-" + id
	}
	var stopped []string
	for _, job := range f.jobs {
		if !isLive(job) || (id != proto.AllAgents && id != job.ID) {
			continue
		}
		if stopped = append(stopped, job.ID); isRunning(job) {
			job.cancel(stop(why))
		} else {
			f.settle(job, "", stop(why))
			f.running.Go(f.Ready)
		}
		f.seen(Report{ID: job.ID, Status: Canceled})
	}
	if stopped == nil && id != proto.AllAgents {
		return "", &proto.Failure{Kind: proto.KindNotFound, Message: fmt.Sprintf("%.40q is not queued or running", id), Remedy: "name one that is, such as agent-1, or all"}
	} else if stopped == nil {
		return "no sub-agent is running", nil
	}
	return "canceled " + strings.Join(stopped, ", "), nil
}

// Close stops every job, and returns when all have ended.
func (f *Fleet) Close() {
	_, _ = f.Cancel(proto.AllAgents, "the session was closed")
	f.running.Wait()
}

// Busy reports whether a job is queued or running, and whether one of those may change the project.
func (f *Fleet) Busy() (busy, changing bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count(isLive) > 0, f.count(func(j *Job) bool { return isLive(j) && j.Changes }) > 0
}

// Poll is List for the model. It reports whether that has asked before since the user's last message.
func (f *Fleet) Poll() (list string, again bool) {
	f.mu.Lock()
	again, f.polled = f.polled, true
	f.mu.Unlock()
	return f.List(), again
}

const maxListed = 20

// listed returns the jobs that are live, and the newest of the others. The rest are forgotten.
func (f *Fleet) listed() (jobs []*Job) {
	for i, job := range f.jobs {
		if isLive(job) || i >= len(f.jobs)-maxListed {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// List describes the jobs.
func (f *Fleet) List() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var lines []string
	for _, job := range f.listed() {
		took := job.took
		if isRunning(job) {
			took = time.Since(job.started)
		}
		lines = append(lines, fmt.Sprintf("%s (%s, %v, %s): %s", job.ID, job.state, took.Round(time.Second), job.Tools, textfile.OneLine(job.Prompt, 80)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "no sub-agent has been started")
}
