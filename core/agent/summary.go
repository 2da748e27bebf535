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

// LoadedSkills names the skills that the model has loaded, newest first.
func LoadedSkills(history []model.Item) (names []string) {
	for _, it := range slices.Backward(history) {
		if rest, loaded := strings.CutPrefix(it.Text, tool.SkillHeader); loaded && it.Role == model.Tool {
			if name, _, _ := strings.Cut(rest, "\n"); len(name) <= 64 && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// quoteSkills repeats the skills that fit the room and are not in kept. None is cut, since half of its steps would mislead.
func quoteSkills(texts []string, kept []model.Item, room int) (quoted string) {
	for _, text := range texts {
		block := "\n[still loaded, " + text + "\n]"
		if len(quoted)+len(block) <= room && !slices.ContainsFunc(kept, func(it model.Item) bool { return strings.HasPrefix(it.Text, text) }) {
			quoted += block
		}
	}
	return quoted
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

// touchedFiles lists the changed files, then the newest of those that were only read.
func touchedFiles(history []model.Item) []string {
	var changed, read []string
	known := map[[2]string]bool{} // a long session makes the same calls over and over
	lists := map[string]*[]string{"write": &changed, "edit": &changed, "read": &read}
	failed := map[string]bool{}
	for _, it := range slices.Backward(history) {
		failed[it.CallID] = it.Failed != ""
		for _, call := range it.Calls {
			list := lists[call.Name]
			seen := [2]string{call.Name, call.Args}
			if list == nil || failed[call.ID] || len(*list) >= 5*maxTouchedFiles || known[seen] {
				continue
			}
			known[seen] = true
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
	_ = json.Unmarshal([]byte(call.Args), &args) // a broken call touched nothing
	return textfile.OneLine(args.Path, 200)
}

func mentions(items []model.Item, path string) bool {
	return slices.ContainsFunc(items, func(it model.Item) bool { return it.Role == model.Tool && strings.HasPrefix(it.Text, path+" lines ") })
}
