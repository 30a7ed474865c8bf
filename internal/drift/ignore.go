package drift

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// remover returns a function that blanks out the dates of the runs, and what the suite's patterns match.
func (s Suite) remover() func(string) string {
	var patterns []*regexp.Regexp
	for _, source := range s.Settings.Ignore {
		// Loading a suite refuses a bad pattern. One in a damaged log removes nothing.
		if pattern, err := regexp.Compile(source); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	dates, years := datesNear(s.Days)
	return func(answer string) string {
		for _, pattern := range patterns {
			answer = pattern.ReplaceAllLiteralString(answer, " ")
		}
		if slices.ContainsFunc(years, func(year string) bool { return strings.Contains(answer, year) }) {
			answer = dates.ReplaceAllLiteralString(answer, " ")
		}
		return answer
	}
}

var dateLayouts = []string{
	"2006-01-02", "2006/01/02", "01/02/2006", "02/01/2006", "1/2/2006", "2/1/2006", "02.01.2006", "2.1.2006",
	"January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006",
}

// datesNear matches the days, and their neighbours for the sake of time zones, with any weekday before
// and time after. Other dates may be the very facts that are asked for. Each match has one of the years.
func datesNear(days []time.Time) (dates *regexp.Regexp, years []string) {
	var spellings []string
	for _, day := range days {
		for offset := -1; offset <= 1 && !day.IsZero(); offset++ {
			near := day.UTC().AddDate(0, 0, offset)
			years = append(years, near.Format("2006"))
			for _, layout := range dateLayouts {
				spellings = append(spellings, regexp.QuoteMeta(near.Format(layout)))
			}
		}
	}
	slices.Sort(spellings)
	slices.Sort(years)
	const (
		weekday = `((Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day,? )?`
		clock   = `((T|,? (at )?)\d\d?:\d\d(:[\d.]*\d)?(Z| ?[AP]M)?)?`
	)
	spelt := strings.Join(slices.Compact(spellings), "|")
	return regexp.MustCompile(`\b` + weekday + `(` + spelt + `)` + clock + `\b`), slices.Compact(years)
}

var (
	// stamp matches what may be a date, a time, a version or an id.
	stamp  = regexp.MustCompile(`\w*\d\w*([-/:.]\w*\d\w*)+|\w*\d\w{5,}`)
	digits = regexp.MustCompile(`\w*\d\w*`)
)

// stampPattern returns a pattern for a date or an id that all of this run's answers
// have, and no earlier one does, though they all have one of its form. Otherwise it returns "".
func (t *table) stampPattern() string {
	then, now := t.of[:len(t.Then)], t.of[len(t.Then):]
	for _, found := range stamp.FindAllString(t.answers[now[0]].text, -1) {
		source := digits.ReplaceAllStringFunc(regexp.QuoteMeta(found), func(part string) string {
			if isNumber(part) {
				return `\d+`
			}
			return `\w*\d\w*`
		})
		form := regexp.MustCompile(source)
		lacks := func(a int32) bool { return !strings.Contains(t.answers[a].text, found) }
		differs := func(a int32) bool { return !lacks(a) || !form.MatchString(t.answers[a].text) }
		if !slices.ContainsFunc(now, lacks) && !slices.ContainsFunc(then, differs) {
			return source
		}
	}
	return ""
}
