package suite

import (
	"regexp"
	"strings"

	"github.com/driftstat/driftstat/internal/drift"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

func (s *Suite) setOnChange(n *node.Node) error {
	switch action := drift.Action(strings.ToLower(n.Text)); action {
	case drift.Notice, drift.Fail, drift.Ignore:
		s.Wording.OnChange = action
		return nil
	}
	return n.Want("notice, fail or ignore")
}

func (s *Suite) setIgnore(list *node.Node) error {
	for _, item := range list.OneOrMany() {
		var source string
		if err := node.Text(&source)(item); err != nil {
			return err
		}
		pattern, err := regexp.Compile(source)
		if err != nil {
			return item.Errorf("%s is not a valid pattern (%v); put \\ before a symbol that is meant as text",
				text.Quote(source), err)
		}
		if pattern.MatchString("") {
			return item.Errorf("the pattern %s matches even no text, so it would hide every change; "+
				"use + in place of *, or set on_change: ignore", text.Quote(source))
		}
		s.Wording.Ignore = append(s.Wording.Ignore, source)
	}
	return nil
}

// Measured reports whether the case has a check or a score. Without one, only its wording can fail it.
func (c *Case) Measured() bool { return c.HasCheck() || len(c.Scores) > 0 }
