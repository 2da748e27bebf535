package web

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"noob/core/lookup"
	"noob/core/textfile"
)

const (
	keptDocuments = 8
	passageSize   = 1 << 10
	manyPages     = 4 // from which a search beats reading on
)

// A document is what an address held, as text.
type document struct {
	asked, address string // before and after redirects
	text           string
}

// read returns one page of a document, by its number or by a query. Both come from the copy that the first page came from.
func (c *Client) read(ctx context.Context, s Setup, r Request, address *url.URL) (Answer, error) {
	doc := c.recall(r.URL)
	if doc == nil || (r.Page <= 1 && r.Query == "") {
		var err error
		if doc, err = c.fetch(ctx, s, r, address); err != nil {
			return Answer{}, err
		}
		c.keep(doc)
	}
	pages, number := paginate(doc.text, s.PageSize), max(r.Page, 1)
	hint := ""
	switch {
	case r.Query != "" && number == 1 && len(pages) > 1:
		hint = " No page has the query's words."
		if found := pagesAbout(pages, r.Query); found != nil {
			number, hint = found[0], " The pages that fit the query best: "+strings.Trim(fmt.Sprint(found), "[]")+"."
		}
	case number == 1 && len(pages) >= manyPages:
		hint = " To find something in it, give the url with a query."
	}
	if number > len(pages) {
		return Answer{}, invalid(fmt.Sprintf("there is no page %d", number), fmt.Sprintf("the last is page %d", len(pages)))
	}
	answer := Answer{Source: doc.address, Text: pages[number-1]}
	switch {
	case strings.TrimSpace(doc.text) == "":
		answer.Note = "[The page has no text; it may need JavaScript. Try another source.]"
	case number < len(pages):
		answer.Note = fmt.Sprintf("[Page %d of %d. For more, give the same url with page %d.%s]", number, len(pages), number+1, hint)
	case number > 1:
		answer.Note = fmt.Sprintf("[Page %d of %d.%s]", number, number, hint)
	}
	return answer, nil
}

func (c *Client) recall(address string) *document {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, doc := range slices.Backward(c.recent) {
		if doc.asked == address || doc.address == address {
			return doc
		}
	}
	return nil
}

func (c *Client) keep(doc *document) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = append(slices.Delete(c.recent, 0, max(len(c.recent)+1-keptDocuments, 0)), doc)
}

// paginate cuts text into at least one page, between paragraphs or lines where it can.
func paginate(text string, size int) (pages []string) {
	for len(text) > size {
		page := textfile.Head(text, size)
		for _, gap := range []string{"\n\n", "\n", " "} {
			if at := strings.LastIndex(page, gap); at > size*3/4 {
				page = page[:at+len(gap)]
				break
			}
		}
		pages, text = append(pages, page), text[len(page):]
	}
	return append(pages, text)
}

// pagesAbout returns the numbers of a few pages that fit a query, the best first. Headings count most.
func pagesAbout(pages []string, query string) (numbers []int) {
	type passage struct {
		page          int
		heading, text string
	}
	var passages []passage
	for i, page := range pages {
		for n, section := range strings.Split("\n"+page, "\n#") {
			heading := ""
			if n > 0 {
				heading, _, _ = strings.Cut(section, "\n")
			}
			for _, text := range paginate(section, passageSize) {
				passages, heading = append(passages, passage{i + 1, heading, text}), ""
			}
		}
	}
	for _, p := range lookup.Best(passages, query, func(p passage) (string, string) { return p.heading, p.text }) {
		if len(numbers) < 5 && !slices.Contains(numbers, p.page) {
			numbers = append(numbers, p.page)
		}
	}
	return numbers
}
