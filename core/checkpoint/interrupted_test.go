package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"noob/core/policy"
)

func TestAKilledUndoCanBeRedoneOrFinished(t *testing.T) {
	if project := os.Getenv("UNDO_PROJECT"); project != "" {
		must(t, Open(os.Getenv("UNDO_CONFIG"), project, "s", true).Undo(".").Apply())
		return
	}
	const files = 300
	for _, finish := range []bool{false, true} {
		project, config := policy.Real(t.TempDir()), t.TempDir()
		fill := func(text string) {
			for i := range files {
				write(t, fmt.Sprintf("%s/%03d", project, i), text)
			}
		}
		holding := func(text string, among int) (n int) {
			for i := range among {
				if data, _ := os.ReadFile(fmt.Sprintf("%s/%03d", project, i)); string(data) == text {
					n++
				}
			}
			return n
		}
		fill("before")
		h := Open(config, project, "s", false)
		command(t, h, 0, func() { fill("after") })
		h.Close()

		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "UNDO_PROJECT="+project, "UNDO_CONFIG="+config)
		must(t, child.Start())
		ended := make(chan error, 1)
		go func() { ended <- child.Wait() }()
		for len(ended) == 0 && holding("before", 4) == 0 {
			continue
		}
		_ = child.Process.Kill() // it may have finished
		t.Log(<-ended, "with", holding("before", files), "files undone")

		Open(config, project, "s", true) // what one start finds out must last
		h = Open(config, project, "s", true)
		step := func(plan Plan) {
			if conflicts, err := plan.Conflicts(), plan.Apply(); conflicts != nil || err != nil {
				t.Fatal(conflicts, err)
			}
		}
		if finish {
			if step(h.Undo(".")); holding("before", files) != files {
				t.Errorf("only %d files were undone", holding("before", files))
			}
			step(h.Redo("."))
		}
		if step(h.Redo(".")); holding("after", files) != files {
			t.Errorf("only %d files were brought back", holding("after", files))
		}
	}
}
