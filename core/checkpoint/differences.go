package checkpoint

import (
	"path/filepath"
	"sync"
)

// differences are what a look found, by path from the project's top. A nil one notes nothing.
type differences struct {
	mu       sync.Mutex
	changed  map[string]difference
	unknown  map[string]bool // what these held before was out of sight
	vanished []string        // ignored, and gone
}

// A side of a difference is the zero value where nothing was in sight.
type difference struct{ was, now entry }

func (d *differences) note(dir string, was, now entry) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch path := dir + max(was.name, now.name); {
	case was.kind == ignored && now.name == "":
		d.vanished = append(d.vanished, path)
	case was.kind == ignored: // the command changed an ignore file
		d.unknown[path] = true
	case was.name != "" || now.kind != ignored:
		d.changed[path] = difference{was, now}
	}
}

func (d *differences) noteUnknown(dir string) {
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.unknown[filepath.Clean(dir)] = true
	}
}

// of returns a path's difference. It is not known for a path that may have
// been there all along: taking that for new would make undo delete it.
func (d *differences) of(path string) (was, now entry, known bool) {
	was, now, known = d.changed[path].was, d.changed[path].now, true
	for path != "." {
		path = filepath.Dir(path)
		if above, changed := d.changed[path]; changed && above.was.kind != folder {
			was = entry{} // whatever a look that was cut short left in the mirror
		}
		known = known && !d.unknown[path]
	}
	return was, now, known || was.name != ""
}
