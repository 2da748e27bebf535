package tool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"noob/core/process"
	"noob/core/sandbox"
	"noob/core/textfile"
	"noob/proto"
)

// The model controls jobs through bash, and learns how when it starts one, so it costs the prompt nothing.
var jobCommand = textfile.Pattern(`^\s*jobs? +(list|read|stop)(?: +%?(\w+))?\s*$`)

const (
	maxRunningJobs = 16
	// A job's first moments are shown at once: most failures to start happen then.
	jobStartWait = time.Second
)

// Jobs are the commands that run in the background. It is safe for concurrent use.
type Jobs struct {
	mu   sync.Mutex
	jobs []*job
}

type job struct {
	number int
	script string
	output *process.Output
	stop   context.CancelFunc
	done   chan struct{}
	ending string // set before done is closed
	failed bool   // likewise
}

func (j *job) state() string {
	select {
	case <-j.done:
		return j.ending
	default:
		return "running"
	}
}

func (j *job) String() string {
	return fmt.Sprintf("job %d (%s): %s", j.number, j.state(), textfile.OneLine(j.script, 80))
}

func (js *Jobs) all() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.jobs)
}

// Running counts the jobs that have not ended.
func (js *Jobs) Running() int {
	return len(slices.DeleteFunc(js.all(), func(j *job) bool { return j.state() != "running" }))
}

func (js *Jobs) start(ctx context.Context, box *sandbox.Sandbox, command sandbox.Command, output *process.Output) (Result, error) {
	if js.Running() >= maxRunningJobs {
		return Result{}, invalid(fmt.Sprintf("%d jobs are running already", maxRunningJobs), `see them with cmd "job list", and stop one with "job stop N"`)
	}
	jobCtx, stop := context.WithCancel(context.Background())
	js.mu.Lock()
	j := &job{number: len(js.jobs) + 1, script: command.Script, output: output, stop: stop, done: make(chan struct{})}
	js.jobs = append(js.jobs, j)
	js.mu.Unlock()
	underWay := make(chan struct{})
	command.Started = func() { time.AfterFunc(jobStartWait, func() { close(underWay) }) }
	go func() {
		defer close(j.done)
		exit, err := box.Run(jobCtx, command)
		switch j.failed = err != nil || exit.Code != 0; {
		case jobCtx.Err() != nil:
			j.ending = "stopped"
		case err != nil:
			j.ending = "failed: " + err.Error()
		case exit.Survivors:
			j.ending = fmt.Sprintf("exit code %d; what it put in the background with & was stopped, so leave the & out", exit.Code)
		default:
			j.ending = fmt.Sprintf("exit code %d", exit.Code)
		}
	}()
	select {
	case <-ctx.Done():
		stop()
		<-j.done
		return Result{}, context.Canceled
	case <-j.done:
		if j.failed {
			return Result{Text: output.Take()}, fail(proto.KindError, j.String(), "mend the cause and start it again; a job cannot write to .git")
		}
		return Result{Text: join(j.String(), output.Take()), Summary: j.String()}, nil
	case <-underWay:
	}
	how := fmt.Sprintf(`[Call bash with cmd "job read %d" for new output, "job stop %[1]d" to stop it, or "job list".]`, j.number)
	return Result{Text: join(j.String(), output.Take(), how), Summary: j.String()}, nil
}

// Do lists, reads or stops jobs. Output that the model takes is not shown to it again; the user only looks.
func (js *Jobs) Do(verb, which string, forModel bool) (string, error) {
	jobs := js.all()
	if verb != "list" && which != "all" {
		n, err := strconv.Atoi(which)
		if err != nil || n < 1 || n > len(jobs) {
			return "", fail(proto.KindNotFound, fmt.Sprintf("there is no job %q", which), "list the jobs to see their numbers")
		}
		jobs = jobs[n-1 : n]
	}
	if verb == "stop" {
		stopAll(jobs)
	}
	var lines []string
	for _, j := range jobs {
		lines = append(lines, j.String())
		if verb == "read" && !forModel {
			lines = append(lines, j.output.Recent())
		} else if verb != "list" && forModel {
			lines = append(lines, cmp.Or(j.output.Take(), "(no new output)"))
		}
	}
	return cmp.Or(strings.TrimSpace(join(lines...)), "no background jobs"), nil
}

// Close stops every job.
func (js *Jobs) Close() { stopAll(js.all()) }

func stopAll(jobs []*job) {
	for _, j := range jobs {
		j.stop()
	}
	for _, j := range jobs {
		<-j.done
	}
}
