package picker

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"noob/gui/panel"
	"noob/gui/widget"
	"noob/proto"
)

type entryKind int

const (
	recent entryKind = iota // opens
	here                    // opens the folder being browsed, or the one typed in full
	create                  // makes it, then opens
	parent                  // browses
	child                   // browses
)

// An entry is a row of the folder list.
type entry struct {
	kind entryKind
	path string
}

// A browser lists folders through the core, which may be on another machine.
type browser struct {
	base     string // where relative text starts; empty is home
	wandered bool   // the user has left the first folder
	recents  []string

	asked   string // the folder of the newest request
	serial  int    // of that request
	loading bool
	listing proto.Folders
	failure error
	entries []entry
}

// isPath tells a path from words to filter by.
func isPath(text string) bool { return strings.Contains(text, "/") || text == "~" || text == ".." }

// split gives the folder that the typed text points into, and the start of a name in it.
func (b *browser) split(text string) (dir, name string) {
	if !isPath(text) {
		return b.base, text
	}
	if last := path.Base(text); text == "~" || last == ".." {
		text += "/"
	}
	dir, name = path.Split(text)
	if strings.HasPrefix(dir, "~/") {
		return dir, name // only the core knows what is above home
	}
	if !path.IsAbs(dir) {
		dir = cmp.Or(b.base, "~") + "/" + dir
	}
	return dir, name
}

// list asks for a folder's contents and calls done, unless a newer request has been made by then.
func (b *browser) list(core panel.Core, dir string, done func()) {
	b.serial++
	b.asked, b.loading = dir, true
	serial := b.serial
	panel.Request(core, &proto.FolderList{Path: dir}, func(listing proto.Folders, err error) {
		if serial != b.serial {
			return
		}
		if err != nil {
			listing = proto.Folders{Path: path.Clean(cmp.Or(dir, "~")), Home: b.listing.Home}
		}
		b.listing, b.failure, b.loading = listing, err, false
		done()
	})
}

// filter rebuilds the entries, so that the first is what Enter most likely means.
func (b *browser) filter(text string, mayCreate bool) {
	b.entries = nil
	add := func(kind entryKind, folder string) {
		if kind != create || mayCreate {
			b.entries = append(b.entries, entry{kind, folder})
		}
	}
	if !b.wandered && !isPath(text) {
		words := widget.WordsOf(text)
		for _, folder := range b.recents {
			if words.In(b.short(folder)) {
				add(recent, folder)
			}
		}
	}
	dir := b.listing.Path
	if dir == "" {
		return
	}
	_, name := b.split(text)
	exact := slices.Contains(b.listing.Names, name)
	switch {
	case b.failure != nil:
	case exact && isPath(text):
		add(here, path.Join(dir, name))
	case name == "" && b.listing.Missing:
		add(create, dir)
	case name == "":
		add(here, dir)
	}
	if name == "" && path.IsAbs(dir) && dir != "/" {
		add(parent, path.Dir(dir))
	}
	for _, match := range matching(b.listing.Names, name) {
		add(child, path.Join(dir, match))
	}
	if name != "" && name != "." && !exact && b.failure == nil {
		add(create, path.Join(dir, name))
	}
}

// matching returns the names that start with text, then those that contain it.
// Hidden folders need their dot typed.
func matching(names []string, text string) []string {
	var starting, containing []string
	lower := strings.ToLower(text)
	for _, name := range names {
		switch at := strings.Index(strings.ToLower(name), lower); {
		case at < 0 || strings.HasPrefix(name, ".") && !strings.HasPrefix(text, "."):
		case at == 0:
			starting = append(starting, name)
		default:
			containing = append(containing, name)
		}
	}
	return append(starting, containing...)
}

// short writes the home folder as ~.
func (b *browser) short(folder string) string {
	if rest, ok := strings.CutPrefix(folder, b.listing.Home); ok && len(b.listing.Home) > 1 && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return folder
}
