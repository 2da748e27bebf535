package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"noob/core/model"
	"noob/core/session"
	"noob/core/subagent"
	"noob/core/textfile"
	"noob/core/tool"
	"noob/proto/quickjson"
)

const maxTouchedFiles = 20

// summaryItem adds to the model's summary what must not depend on it. That is
// taken from the whole history, so it survives any number of compactions.
func summaryItem(summary string, history, kept []model.Item, taskRoom, instructionsRoom int) model.Item {
	lines := []string{"[conversation summary]", summary}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, "["+label+": "+text+"]")
		}
	}
	prompts := session.Prompts(history)
	keptPrompts := len(session.Prompts(kept))
	prompts = prompts[:max(len(prompts)-keptPrompts, 0)]
	task := ""
	if len(prompts) > 0 && keptPrompts == 0 {
		prompts, task = prompts[:len(prompts)-1], clip(prompts[len(prompts)-1], taskRoom)
	}
	instructionsRoom += taskRoom - len(task)
	add("the user said earlier", strings.Join(quoteWithin(prompts, instructionsRoom), "\n"))
	add("task", task)
	add("the plan that the user agreed to", clip(agreedPlan(history), taskRoom*3/4))
	var steps []string
	for _, step := range currentPlan(history) {
		steps = append(steps, step.Content+" ("+step.Status+")")
	}
	add("plan", clip(strings.Join(steps, "; "), taskRoom/2))
	add("files touched", strings.Join(touchedFiles(history), ", "))
	add("loaded skills", strings.Join(LoadedSkills(history), ", "))
	pending, _ := subagent.Pending(history)
	add("background sub-agent results pending", strings.Join(pending, ", "))
	if inPlanMode(history) {
		lines = append(lines, planModeOn)
	}
	return model.Item{Role: model.User, Text: strings.Join(lines, "\n")}
}

// LoadedSkills names the skills that the model has loaded.
func LoadedSkills(history []model.Item) (names []string) {
	for _, it := range history {
		if rest, loaded := strings.CutPrefix(it.Text, tool.SkillHeader); loaded && it.Role == model.Tool {
			if name, _, _ := strings.Cut(rest, "\n"); len(name) <= 64 && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// quoteWithin gives each prompt an equal share of the room. If that would be too
// little to say anything, those in the middle go: the first and the newest matter most.
func quoteWithin(prompts []string, room int) []string {
	const least = 160
	if most := max(room/least, 2); len(prompts) > most && len(strings.Join(prompts, "")) > room {
		prompts = slices.Concat(prompts[:most/2], prompts[len(prompts)-most/2:])
	}
	sizes := make([]int, len(prompts))
	for i, prompt := range prompts {
		sizes[i] = len(prompt)
	}
	limit := fairShare(sizes, room)
	quoted := make([]string, len(prompts))
	for i, prompt := range prompts {
		quoted[i] = "- " + clip(prompt, limit)
	}
	return quoted
}

// fairShare returns the largest limit on each size that keeps their sum within room.
func fairShare(sizes []int, room int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := room / (len(sizes) - i); size > share {
			return share
		}
		room -= size
	}
	return slices.Max(append(sizes, 0))
}

// touchedFiles lists the changed files, then the newest of those that were only read.
func touchedFiles(history []model.Item) []string {
	var changed, read []string
	lists := map[string]*[]string{"write": &changed, "edit": &changed, "read": &read}
	failed := map[string]bool{}
	for _, it := range slices.Backward(history) {
		failed[it.CallID] = it.Failed != ""
		for _, call := range it.Calls {
			list := lists[call.Name]
			if list == nil || failed[call.ID] || len(*list) >= 5*maxTouchedFiles {
				continue
			}
			if path := pathOf(call); path != "" && !slices.Contains(*list, path) {
				*list = append(*list, path)
			}
		}
		if it.Role == model.Assistant {
			clear(failed)
		}
	}
	read = slices.DeleteFunc(read, func(path string) bool { return slices.Contains(changed, path) })
	for i := range changed {
		changed[i] += " (changed)"
	}
	return append(changed, read[:min(len(read), max(maxTouchedFiles-len(changed), 0))]...)
}

func pathOf(call model.Call) string {
	var args struct{ Path string }
	_ = quickjson.Unmarshal([]byte(call.Args), &args) // a broken call touched nothing
	return textfile.OneLine(args.Path, 200)
}

func mentions(items []model.Item, path string) bool {
	return slices.ContainsFunc(items, func(it model.Item) bool { return it.Role == model.Tool && strings.HasPrefix(it.Text, path+" lines ") })
}

func sizeOf(items []model.Item) (size int) {
	for _, it := range items {
		size += len(it.Text) + len(it.Reasoning) + len(it.Images)*tokensPerImage*bytesPerToken
		for _, call := range it.Calls {
			size += len(call.Name) + len(call.Args)
		}
	}
	return size
}

// shorten cuts the longest items until all of them fit. The user's newest message stays whole.
func shorten(items []model.Item, room int) []model.Item {
	newestPrompt := session.PromptAt(items, max(len(session.Prompts(items))-1, 0))
	var sizes []int
	for i, it := range items {
		if i != newestPrompt {
			sizes = append(sizes, len(it.Text))
		}
	}
	limit := fairShare(sizes, room)
	items = slices.Clone(items)
	images := max(room/(tokensPerImage*bytesPerToken), 1)
	for i, it := range items {
		if i == newestPrompt {
			continue
		}
		items[i].Text = clip(it.Text, limit)
		if images -= len(it.Images); images < 0 && it.Images != nil {
			items[i].Text, items[i].Images = items[i].Text+"\n[image left out to fit the context; read fewer at once]", nil
		}
	}
	return items
}

const gist = 400

// slim leaves of items their text and short arguments.
func slim(items []model.Item) []model.Item {
	items = slices.Clone(items)
	for i := range items {
		it := &items[i]
		it.Reasoning, it.Images, it.Calls = "", nil, slices.Clone(it.Calls)
		for j, call := range it.Calls {
			if len(call.Args) > gist {
				path, _ := json.Marshal(pathOf(call))
				it.Calls[j].Args, it.Raw = `{"path":`+string(path)+`}`, nil
			}
		}
		if it.Calls != nil {
			it.Text = clip(it.Text, gist)
		}
	}
	return items
}

// fit makes a conversation small enough to be summarized when it no longer fits the window at all.
func fit(items []model.Item, room int) []model.Item {
	items = slim(items)
	var sizes []int
	for _, it := range items {
		sizes = append(sizes, len(it.Text))
	}
	limit, size := max(fairShare(sizes, room/2), gist), 0
	for i := len(items) - 1; i > 0; i-- {
		items[i].Text = clip(items[i].Text, limit)
		if size += sizeOf(items[i : i+1]); size > room && items[i].Role == model.Assistant {
			items = append(items[:1], items[i:]...)
			break
		}
	}
	items[0].Text = clip(items[0].Text, max(limit, room/4)) // the first prompt, or the last summary
	return items
}

// clip cuts the middle out of a text that is longer than size.
func clip(text string, size int) string {
	const mark = "\n[… cut to fit the context …]\n"
	if len(text) <= max(size, len(mark)) {
		return text
	}
	half := max(size-len(mark), 0) / 2
	return textfile.Head(text, half) + mark + strings.ToValidUTF8(text[len(text)-half:], "")
}
