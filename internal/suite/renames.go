package suite

import (
	"maps"
	"slices"
)

// FollowRenames pairs unnamed tests with the names that they had before a shared template began or ceased
// to use one of their variables. former lists the names under which approvals are stored. It sets Was
// on each test that has no such name itself, and whose earlier name no other test has.
func (s *Suite) FollowRenames(former []string) {
	orphans := make(map[string]bool, len(former))
	for _, name := range former {
		orphans[name] = true
	}
	lost := map[*Case]bool{}
	byTask := map[string][]*Case{}
	for _, c := range s.Cases {
		if c.identity != nil {
			lost[c] = !orphans[c.Name] && c.Was == ""
			byTask[c.Task] = append(byTask[c.Task], c)
		}
	}
	for _, c := range s.Cases {
		delete(orphans, c.Name)
		delete(orphans, c.Was)
	}
	if len(orphans) == 0 {
		return
	}
	// The tests of a task share their templates, so one edit has renamed them all in the same way.
	flipped := map[string][]string{}
	for task, cases := range byTask {
		flipped[task] = bestFlip(slices.DeleteFunc(cases, func(c *Case) bool { return !lost[c] }), orphans)
	}
	number := numberer{}
	for _, c := range s.Cases {
		if c.identity == nil {
			continue
		}
		if name := number.next(c.identity.name(flipped[c.Task]...)); lost[c] && orphans[name] {
			c.Was = name
		}
	}
}

// bestFlip returns the keys whose flipping gives the most of these tests an orphan's name.
func bestFlip(cases []*Case, orphans map[string]bool) (best []string) {
	const triedCases, mostKeys, mostFlips = 20, 24, 3
	var tried []*identity
	keys := map[string]bool{}
	for i := 0; i < len(cases); i += 1 + len(cases)/triedCases {
		tried = append(tried, cases[i].identity)
		for _, part := range cases[i].identity.parts {
			if len(keys) < mostKeys {
				keys[part.key] = true
			}
		}
	}
	most := 0
	var try func(flipped, rest []string)
	try = func(flipped, rest []string) {
		found := map[string]bool{}
		for _, id := range tried {
			if name := id.name(flipped...); orphans[name] {
				found[name] = true
			}
		}
		if len(found) > most {
			most, best = len(found), flipped
		}
		for i := 0; i < len(rest) && len(flipped) < mostFlips && most < len(tried); i++ {
			try(append(slices.Clip(flipped), rest[i]), rest[i+1:])
		}
	}
	try(nil, slices.Sorted(maps.Keys(keys)))
	return best
}
