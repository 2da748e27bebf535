package browse

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"noob/core/config"
	"noob/core/policy"
	"noob/proto"
)

func TestTheBestOfManyPathsComesFirst(t *testing.T) {
	var paths []string
	for i := range 3 * maxScored {
		paths = append(paths, fmt.Sprintf("user/order/cart%d/price/item_%d.go", i, i))
	}
	paths = append(paths, "zoo/deep/down/Route.go", "zoo/Été.md")
	for query, want := range map[string]string{"route": "zoo/deep/down/Route.go", "été": "zoo/Été.md", "item_5999.go": "user/order/cart5999/price/item_5999.go"} {
		if got := best(query, paths); len(got) == 0 || got[0] != want {
			t.Errorf("%s gave %.3q", query, got[:min(len(got), 3)])
		}
	}
}

func TestAWholePathNeedsNoListing(t *testing.T) {
	project := policy.Real(t.TempDir())
	if err := os.MkdirAll(filepath.Join(project, "src", "private"), 0o755); err != nil {
		t.Fatal(err)
	}
	p := policy.New(project, filepath.Join(project, "src", "private"), &config.Settings{}, nil)
	var f Finder
	if got := f.Search(t.Context(), p, &proto.FileSearch{Query: "src", Limit: 1}); fmt.Sprint(got.Paths) != "[src/]" || f.newest != nil {
		t.Error(got)
	}
	if got := f.Search(t.Context(), p, &proto.FileSearch{Query: "src/private"}); len(got.Paths) > 0 {
		t.Errorf("a hidden folder was offered: %v", got)
	}
}
