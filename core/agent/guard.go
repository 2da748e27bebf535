package agent

import (
	"fmt"
	"hash/maphash"
	"slices"

	"noob/core/textfile"
	"noob/core/tool"
)

// A loopGuard notices calls that come round again with the same results.
// Anything new, in a call or in a result, breaks the cycle.
type loopGuard struct {
	recent []step
	stuck  error
}

type step struct {
	digest uint64
	failed bool
	waits  bool
}

const (
	longestCycle = 8
	warnAfter    = 3 // cycles
	stopAfter    = 5
	// Waiting for something to change is the honest reason to get one result many times.
	waitersLeash = 5
)

var (
	digestSeed = maphash.MakeSeed()
	waiting    = textfile.Pattern(`^(sleep|wait|jobs?)\b|[;&|] *sleep\b|\bdo +sleep\b`)
)

// see takes a finished call, and returns a warning for the model when one is due.
func (g *loopGuard) see(c *tool.Call, result tool.Result) (warning string) {
	digest := maphash.Comparable(digestSeed, [4]string{c.Name, string(c.Args), result.Text, result.Image.Base64})
	g.recent = append(g.recent, step{digest, result.Failure != nil, c.Name == "bash" && waiting().MatchString(c.Brief)})
	if excess := len(g.recent) - longestCycle*stopAfter*waitersLeash; excess > 0 {
		g.recent = g.recent[excess:]
	}
	g.stuck = nil
	for size := 1; size <= longestCycle; size++ {
		same := 0
		for i := len(g.recent) - 1; i >= size && g.recent[i] == g.recent[i-size]; i-- {
			same++
		}
		cycles, cycle, leash := same/size+1, g.recent[max(len(g.recent)-size, 0):], 1
		if slices.ContainsFunc(cycle, func(s step) bool { return s.waits }) {
			leash = waitersLeash
		}
		// A run of nothing but failures ends in a question to the user instead.
		if cycles >= stopAfter*leash && slices.ContainsFunc(cycle, func(s step) bool { return !s.failed }) {
			g.stuck = fmt.Errorf("stopped a loop: the model made the same calls %d times and got the same results; tell it what to do instead", cycles)
		}
		if cycles >= warnAfter*leash {
			return fmt.Sprintf("\n[You have done this %d times with the same result. Do something different, or give your answer.]", cycles)
		}
	}
	return ""
}
