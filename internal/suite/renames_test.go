package suite

import "testing"

func TestAnUnnamedTestIsPairedWithItsNameUnderAnotherSharedPrompt(t *testing.T) {
	const sheet = "Question,tone,notes,answer\nWhy?,warm,a,1\nWhy?,cold,b,2\nHow?,warm,c,3\n"
	suites := []string{
		"prompt: '{{question}}'",
		"prompt: 'Be {{tone}}. {{question}}'",
		"prompt: '{{question}} {{notes}}'\ndefaults: {golden: '{{answer}}'}",
		"prompt: '{{question}} {{answer}}'\ndefaults: {golden: '{{answer}}'}",
	}
	for _, before := range suites {
		var names []string
		for _, c := range withFile(before, "t.csv", sheet).mustLoad(t).Cases {
			names = append(names, c.Name)
		}
		for _, after := range suites {
			s := withFile(after, "t.csv", sheet+"New?,warm,d,4\n").mustLoad(t)
			s.FollowRenames(names)
			for i, name := range names {
				if c := s.Cases[i]; (c.Name == name) == (c.Was == name) {
					t.Errorf("%s, then %s: row %d was %s, and has %q and %q", before, after, i, name, c.Name, c.Was)
				}
			}
			equal(t, "a new row's past", s.Cases[3].Was, "")
		}
	}
}
