package session

import (
	"io"
	"slices"

	"noob/core/textfile"
)

// How far back RecentPrompts looks.
const (
	recentSessions = 200     // of any project
	recentBytes    = 4 << 20 // of each transcript's end
	recentPrompts  = 200
	recentPrompt   = 64 << 10 // longer ones are left out
)

// RecentPrompts returns what was typed in a project's newest sessions, oldest first and each once.
func (st Store) RecentPrompts(project string) ([]string, error) {
	sessions, err := st.List()
	prompts := []string{}
	for saved := range st.Placed(sessions[:min(len(sessions), recentSessions)]) {
		if saved.Workspace != project || len(prompts) >= recentPrompts {
			continue
		}
		for _, prompt := range slices.Backward(st.lastPrompts(saved.ID)) {
			if len(prompts) < recentPrompts && len(prompt) <= recentPrompt && !slices.Contains(prompts, prompt) {
				prompts = append(prompts, prompt)
			}
		}
	}
	slices.Reverse(prompts)
	return prompts, err
}

func (st Store) lastPrompts(id string) (prompts []string) {
	file, info, err := textfile.Open(st.path(id))
	if err != nil {
		return nil
	}
	defer file.Close()
	_ = eachLine(io.NewSectionReader(file, max(info.Size()-recentBytes, 0), recentBytes), func(text []byte) { // what could be read is of use
		if prompt, ok := promptIn(text); ok {
			prompts = append(prompts, prompt)
		}
	})
	return prompts
}
