package search

// No folder is watched on macOS.
type watcher struct{}

var watches watcher

func (watcher) add(string, *mark) *watch { return nil }
func (watcher) release(*watch, *mark)    {}
func (watcher) catchUp()                 {}

func isLocal(string) bool { return false }
