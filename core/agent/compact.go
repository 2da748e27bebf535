package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"noob/core/model"
	"noob/proto"
)

// Shares of the window. Together with the fixed prompt they stay under the compaction point even at 8k.
const (
	summaryShare      = 8
	taskShare         = 8
	instructionsShare = 16
	skillsShare       = 10 // at most; see skillsRoom
	newestShare       = 5  // the results and messages that the model has yet to see
	recentShare       = 64 // what it has seen and is kept all the same, at the price of computing it again
	regrowthShare     = 10 // the context must grow by this before the next attempt, so compaction cannot loop
)

const summaryRequest = "[note] Your context is nearly full and is about to be replaced by your summary. Call no tool. " +
	"In at most %d words, write what you need to carry on: what is done, what you found (files, names, errors, decisions), and what comes next."

// Less text than this, ahead of a call or a cut, is no summary.
const leastSummary = 200

var errNothingToCompact = errors.New("there is nothing to compact yet")

// Compact replaces the older conversation by a summary, which dwells on focus if that is given. If it fails, nothing changes.
func (a *Agent) Compact(ctx context.Context, focus string) error {
	defer a.work()()
	to, err := a.host.Endpoint(ctx)
	if err != nil {
		return err
	}
	return a.compact(ctx, to, "you asked", focus)
}

// CompactAhead does now what the next request would otherwise have to wait for.
func (a *Agent) CompactAhead(ctx context.Context) {
	if !a.isFull() {
		return
	}
	defer a.work()()
	if to, err := a.host.Endpoint(ctx); err == nil { // or the next request reports it
		a.compactIfDue(ctx, to)
	}
}

func (a *Agent) isFull() bool {
	used, _ := a.Meter.Fill()
	window := a.host.Window()
	return used >= CompactAt(window) && used >= a.compactedTo+window/regrowthShare
}

// compactIfDue runs before a request. A failure is told, and the turn goes on with its history whole.
func (a *Agent) compactIfDue(ctx context.Context, to model.Endpoint) {
	if !a.isFull() {
		return
	}
	if _, _, kept := a.survivors(); sizeOf(a.session.Items)-sizeOf(kept) < a.bytesOf(summaryShare) {
		return // the summary could be as long as what it replaces; an overflow still compacts
	}
	used, _ := a.Meter.Fill()
	if err := a.compact(ctx, to, fmt.Sprintf("the context is %d%% full", min(100*used/a.host.Window(), 100)), ""); err != nil && ctx.Err() == nil && !errors.Is(err, errNothingToCompact) {
		a.host.Emit(&proto.Note{Line: err.Error()})
	}
}

func (a *Agent) compact(ctx context.Context, to model.Endpoint, reason, focus string) error {
	items, window := a.session.Items, a.host.Window()
	before, _ := a.Meter.Fill()
	earlier := a.compactedTo
	a.compactedTo = before
	seen, keep, kept := a.survivors()
	if sizeOf(kept[seen-keep:]) > a.bytesOf(1) { // no summary could make room for that message
		return errNothingToCompact
	}
	if !hasReply(items[:keep]) {
		if sizeOf(kept) == sizeOf(items[keep:]) {
			return errNothingToCompact
		}
		a.rewrite(slices.Concat(items[:keep], kept)) // it is the first round alone that does not fit
		a.host.Emit(&proto.Note{Line: "shortened the newest results for the model, because " + reason})
		return nil
	}
	a.host.Emit(&proto.Note{Line: "compacting the conversation, because " + reason})
	question := fmt.Sprintf(summaryRequest, min(window/32, 400))
	if focus != "" {
		question += " The user wants this kept above all: " + clip(focus, a.bytesOf(instructionsShare))
	}
	summary, err := a.summarize(ctx, to, question, seen)
	if err != nil {
		if ctx.Err() != nil {
			a.compactedTo = earlier // it was stopped, and has not failed
		}
		return fmt.Errorf("the conversation could not be compacted, and is kept whole: %w", err)
	}
	head := summaryItem(clip(summary, a.bytesOf(summaryShare)), a.session.History(), kept, a.bytesOf(taskShare), a.bytesOf(instructionsShare))
	head.Text += quoteSkills(a.tools.SkillTexts(LoadedSkills(a.session.History())), kept, a.skillsRoom(len(head.Text)+sizeOf(kept)))
	a.rewrite(append([]model.Item{head}, kept...))
	a.compactedTo, _ = a.Meter.Fill()
	a.host.Emit(&proto.Note{Line: fmt.Sprintf("compacted the conversation from about %d to %d tokens", before, a.compactedTo)})
	return nil
}

// bytesOf estimates the text that a share of the window holds.
func (a *Agent) bytesOf(share int) int { return a.Meter.bytesIn(a.host.Window() / share) }

// skillsRoom is the bytes that skills may add to a compacted conversation of this size.
// They never take what the next results need, so they cannot bring on another compaction.
func (a *Agent) skillsRoom(size int) int {
	window, prefix := a.host.Window(), a.session.Prefix
	free := a.Meter.bytesIn(CompactAt(window)-window/newestShare) - len(prefix.System) - len(prefix.Tools) - size
	return min(a.bytesOf(skillsShare), free)
}

// survivors returns the places that split finds, and the items from keep on, cut to their shares.
func (a *Agent) survivors() (seen, keep int, kept []model.Item) {
	items := a.session.Items
	seen, keep = split(items, a.bytesOf(recentShare))
	if kept = items[keep:seen]; sizeOf(kept) > a.bytesOf(taskShare) {
		kept = slim(kept, a.bytesOf(taskShare))
	}
	return seen, keep, slices.Concat(kept, shorten(items[seen:], a.bytesOf(newestShare)))
}

func hasReply(items []model.Item) bool {
	return slices.ContainsFunc(items, func(it model.Item) bool { return it.Role == model.Assistant })
}

// split finds the end of what the model has seen, and the start of what is kept word for word:
// its last reply, which the newest results or the user's next message answer, and whole rounds before that while they fit.
func split(items []model.Item, room int) (seen, keep int) {
	for seen = len(items); seen > 0 && items[seen-1].Role != model.Assistant; {
		seen--
	}
	if keep = seen; seen > 0 && (items[seen-1].Calls != nil || hasReply(items[:seen-1])) {
		keep--
	}
	for start := keep - 1; start > 1 && sizeOf(items[start:keep]) <= room; start-- {
		if items[start].Role == model.Assistant && hasReply(items[:start]) {
			room, keep = room-sizeOf(items[start:keep]), start
		}
	}
	return seen, keep
}

// summarize extends what the server has cached, and no more: the newest results
// are withheld, so that they are computed only once, after the summary.
func (a *Agent) summarize(ctx context.Context, to model.Endpoint, question string, seen int) (string, error) {
	items, window := a.session.Items, a.host.Window()
	var closing []model.Item
	for _, it := range items[seen:] {
		if it.Role == model.Tool {
			closing = append(closing, model.Item{Role: model.Tool, CallID: it.CallID, Text: "(shown after the summary)"})
		}
	}
	if closing == nil {
		closing = []model.Item{{Role: model.User, Text: question}}
	} else { // a user's message here would make thinking templates render the whole turn anew
		closing[len(closing)-1].Text += "\n" + question
	}
	older, prefix := items[:seen], *a.session.Prefix
	for room := a.Meter.bytesIn(window / 2); ; room /= 2 {
		transcript := model.NewTranscript(prefix)
		for _, it := range slices.Concat(older, closing) {
			transcript.Append(it)
		}
		reply, err := a.complete(ctx, to, transcript, purpose{summary: true})
		a.account(reply, false)
		tooLong := isOverflow(err) || (reply.CutOff && len(reply.Item.Text) < leastSummary)
		onlyCalled := (reply.Item.Calls != nil || reply.Garbled) && len(reply.Item.Text) < leastSummary
		switch text := strings.TrimSpace(reply.Item.Text); {
		case tooLong && room > a.Meter.bytesIn(window/16):
			older, a.cache.tokens = fit(items[:seen], room), 0
		case err != nil:
			return "", err
		case onlyCalled && !a.client.Profile(to).CanForbidCalls() && string(prefix.Tools) != "[]":
			prefix.Tools, a.cache.tokens = []byte("[]"), 0
		case text == "" || tooLong || onlyCalled || reply.Looped:
			return "", errors.New("the model wrote no summary; try /compact again, or /new")
		default:
			return text, nil
		}
	}
}

func isOverflow(err error) bool {
	var failure *model.Error
	return errors.As(err, &failure) && failure.Overflow
}

// rewrite replaces what the model sees. The transcript on disk keeps all that came before.
func (a *Agent) rewrite(items []model.Item) {
	a.session.Reset(items)
	a.mu.Lock()
	if a.warming != nil {
		a.warming.cancel()
	}
	a.warm = ""
	a.load()
	a.mu.Unlock()
	a.cache.tokens, a.rewritten = 0, true
	for _, path := range a.tools.Forget(func(path string) bool { return mentions(items, path) }) {
		a.host.Emit(&proto.FileClose{Path: path})
	}
	a.Meter.Announce(a.host.Window(), a.host.Emit)
}
