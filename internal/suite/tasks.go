package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/internal/text"
)

// A test's task need not be listed under tasks, as it also groups tests for calibration. So a
// mistyped one would silently lose the checks of the task that was meant, and is refused here.

// task returns the named task's settings, or nil. A name that differs only in case or spacing will do.
func (l *loader) task(name string) *node.Node {
	return cmp.Or(l.taskNamed[name], l.taskNamed[text.Fold(name)])
}

// noteTask keeps the first test of each task that is not listed, and the first that has no task.
func (l *loader) noteTask(c *Case) {
	switch {
	case c.Task == "":
		l.untasked = cmp.Or(l.untasked, c)
	case len(l.taskList()) > 0 && l.task(c.Task) == nil && !l.isUnlisted[c.Task]:
		l.isUnlisted[c.Task] = true
		l.unlisted = append(l.unlisted, c)
	}
}

// refuseLostTasks refuses a task that is not listed, if it resembles one that is or one of those has no test.
// It also refuses a task whose checks apply to no test, if some test has no task.
func (l *loader) refuseLostTasks() error {
	for _, task := range l.taskList() {
		b := l.bases[task]
		for _, c := range l.unlisted {
			if !b.used || resembles(text.Fold(c.Task), text.Fold(task.Key)) {
				return c.Pos.Errorf("the task %s is not under tasks; did you mean %s? "+
					"If it needs no settings, list it there as %[1]s: {}", text.Quote(c.Task), text.Quote(task.Key))
			}
		}
		hasChecks := slices.ContainsFunc([]string{"assert", "require", "golden"}, func(key string) bool {
			return task.Get(key) != nil
		})
		if !b.used && hasChecks && l.untasked != nil {
			return task.Errorf("no test has the task %s, so its checks never apply; "+
				"give it to a test, such as the one at %s, or remove it", text.Quote(task.Key), l.untasked.Pos)
		}
	}
	return nil
}

// resembles reports whether a folded name could be a slip for another, or another form of it, as
// summarise is of summary. Names that differ only in their number belong to a series.
func resembles(name, listed string) bool {
	const digits = "0123456789"
	if strings.TrimRight(name, digits) == strings.TrimRight(listed, digits) {
		return false
	}
	shorter := min(len(name), len(listed))
	const ending = 4
	isForm := shorter > 4 && name[:shorter-1] == listed[:shorter-1] && max(len(name), len(listed))-shorter <= ending
	return isForm || slipFor(name, listed) || shorter > 3 && text.Edits(name, listed) <= max(1, shorter/5)
}
