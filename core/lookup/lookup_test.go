package lookup

import (
	"slices"
	"strings"
	"testing"
)

func TestTheBestComesFirst(t *testing.T) {
	items := []string{
		"github_create_issue_comment: Comment on an issue.", "github_create_issue: Open a new issue.", "github_list_issues: List a repository's issues.",
		"runQuery: Send SQL to the database.", "configuration_get: Read a setting.", "slack_post: Send a message to a channel.", "天气: 查询城市的天气",
	}
	for query, want := range map[string]string{
		"Please create a GitHub issue for me": "github_create_issue",
		"listing issue":                       "github_list_issues",
		"queries":                             "runQuery",
		"config":                              "configuration_get",
		"send a message to the team":          "slack_post",
		"北京的天气怎么样":                            "天气",
		"what is the zebra":                   "",
		"":                                    "",
	} {
		best := Best(items, query, func(item string) (string, string) { name, about, _ := strings.Cut(item, ": "); return name, about })
		if name, _, _ := strings.Cut(strings.Join(best, "\n"), ": "); name != want {
			t.Errorf("%q found %q", query, best)
		}
	}
}

func TestWords(t *testing.T) {
	if got := Words("getURL_v2 é-b\xff天气"); !slices.Equal(got, []string{"get", "url", "v2", "é", "b", "天", "气"}) {
		t.Errorf("%q", got)
	}
}
