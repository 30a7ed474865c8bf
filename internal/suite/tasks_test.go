package suite

import "testing"

func TestATaskWhoseChecksWouldBeLostIsRefused(t *testing.T) {
	const tasks = "tasks: {summary: {require: [not_empty: true]}, tier1: {}}\ntests: [task: tier1, "
	for tests, want := range map[string]string{
		"task: summary, task: sumary":    `s.yaml:2: the task "sumary" is not under tasks; did you mean "summary"?`,
		"task: summary, task: summaries": `did you mean "summary"?`,
		"task: summary, task: summarize": `did you mean "summary"?`,
		"task: digest":                   `did you mean "summary"? If it needs no settings, list it there as "digest": {}`,
		"prompt: a":                      `s.yaml:1: no test has the task "summary", so its checks never apply`,
	} {
		files{"s.yaml": tasks + tests + "]"}.wantRefusal(t, want)
	}
	for _, tests := range []string{"task: Summary, task: tier2, task: billing, prompt: a", "task: tier1"} {
		files{"s.yaml": tasks + tests + "]"}.mustLoad(t)
	}
	files{"s.yaml": `tasks: {summary: {}, "sumary": {}}` + "\ntests: [task: summary, task: sumary]"}.mustLoad(t)
}
