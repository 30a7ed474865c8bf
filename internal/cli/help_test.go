package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestHelpPutsWhatIsUsedEveryDayFirst(t *testing.T) {
	for args, want := range map[string]string{
		"--help":      `(?s)Every day:\n  init .*approve .*run .*eval .*compare .*Before and after.*plan .*mock`,
		"eval --help": `(?s)\nFlags:\n.*--samples.*--max-cost.*--report.*\nMore flags:\n.*--gate.*--shard`,
	} {
		var out strings.Builder
		if code := Run(t.Context(), strings.Fields(args), nil, &out, &out); code != 0 || !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("%s exits %d:\n%s", args, code, &out)
		}
	}
}
