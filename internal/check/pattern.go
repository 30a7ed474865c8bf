package check

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/driftstat/driftstat/internal/lazy"
	"github.com/driftstat/driftstat/internal/text"
	"github.com/driftstat/driftstat/internal/text/normal"
)

const (
	// patternTimeout bounds one match of a pattern that needs backtracking.
	patternTimeout = 2 * time.Second
	// maxSource bounds a pattern or a jq expression, whose parsers recurse.
	maxSource = 64 << 10
)

// A matcher reports whether a pattern matches some part of a text.
type matcher func(string) (bool, error)

// compilePattern returns a matcher in which \w, \s and \b know every script. The forms of the
// pattern that text beyond ASCII needs are large, so they are compiled at first use.
func compilePattern(pattern string) (matcher, error) {
	if len(pattern) > maxSource {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d KiB; split it into several checks",
			maxSource>>10)
	}
	asTyped, err := compileEitherFlavour(pattern)
	if err != nil {
		return nil, err
	}
	hasBoundary := strings.Contains(pattern, `\b`) || strings.Contains(pattern, `\B`)
	withClasses := sync.OnceValues(func() (matcher, error) { return compileEitherFlavour(withUnicodeClasses(pattern)) })
	withBoundaries := sync.OnceValues(func() (matcher, error) {
		rewritten := withUnicodeClasses(pattern)
		// Printing the tree spells out what only RE2 reads, such as \Q…\E.
		if tree, err := syntax.Parse(rewritten, syntax.Perl); err == nil {
			rewritten = tree.String()
		}
		return compileBacktracking(withUnicodeBoundaries(rewritten))
	})
	return func(s string) (bool, error) {
		if normal.IsASCII(s) {
			return asTyped(s)
		}
		compile := withClasses
		if hasBoundary && hasForeignLetter(s) {
			compile = withBoundaries
		}
		match, err := compile()
		if err != nil {
			return false, fmt.Errorf("the pattern cannot be used on text beyond ASCII: %s; simplify it",
				patternFault(err))
		}
		return match(s)
	}, nil
}

// compileEitherFlavour prefers RE2, whose time is linear in the text. It falls back
// on backtracking for what RE2 lacks, such as lookaround and backreferences.
func compileEitherFlavour(pattern string) (matcher, error) {
	linear, err := regexp.Compile(pattern)
	if err == nil {
		return func(s string) (bool, error) { return linear.MatchString(s), nil }, nil
	}
	match, otherErr := compileBacktracking(pattern)
	if otherErr != nil {
		return nil, fmt.Errorf(`not a valid pattern in Go's RE2 syntax (%s) or in .NET's (%s); `+
			`put \ before a symbol that is meant as text`, patternFault(err), patternFault(otherErr))
	}
	return match, nil
}

func compileBacktracking(pattern string) (matcher, error) {
	const stackSlots = 4 << 20
	backtracking, err := regexp2.Compile(pattern, regexp2.RE2, regexp2.OptionMaxBacktrackingStackSize(stackSlots))
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = patternTimeout
	return func(s string) (bool, error) {
		found, err := backtracking.MatchString(s)
		if err != nil {
			// The engine's own message quotes the whole text.
			return false, fmt.Errorf("the pattern backtracks past the limit of %s or of its memory; "+
				"simplify it, or keep to RE2 syntax, which has no lookaround or backreferences", patternTimeout)
		}
		return found, nil
	}, nil
}

func patternFault(err error) string {
	return text.Line(text.Clip(strings.TrimPrefix(err.Error(), "error parsing regexp: "), 120))
}

func compileMatches(spec Spec, _ Env) (test, error) {
	pattern, typography := normalizePattern(spec.Texts[0])
	if !spec.heedsCase() {
		pattern = "(?i)" + pattern
	}
	// Neither engine pairs the dotted İ of Turkish with i.
	undot := func(s string) string { return s }
	if strings.Contains(pattern, "(?i") && !typography {
		undot = strings.NewReplacer("İ", "I").Replace
	}
	match, err := compilePattern(undot(pattern))
	if err != nil {
		return test{}, err
	}
	if err := refuseForegone(pattern, match); err != nil {
		return test{}, err
	}
	hasWords := typography && slices.ContainsFunc(patternTokens(spec.Texts[0]), patternToken.isLiteralLetter)
	return test{"match " + text.Quote(spec.Texts[0]), func(_ context.Context, v *view) (finding, error) {
		for _, reading := range patternReadings(spec, v, typography, hasWords) {
			found, err := match(undot(reading))
			if found || err != nil {
				return finding{holds: found}, err
			}
		}
		return finding{}, nil
	}}, nil
}

// patternReadings returns the forms of the output in which a pattern is looked for.
func patternReadings(spec Spec, v *view, typography, hasWords bool) []string {
	switch {
	case !typography:
		return v.readings(spec.Bans())
	case spec.Bans() && hasWords:
		return []string{normal.Composed(v.text), normal.Text(v.text)} // its words still count, as in can['’]t
	}
	return []string{normal.Composed(v.text)}
}

var (
	looksBack  = lazy.Regexp(`\^|\\[AbBG]|\(\?<[=!]`)
	looksAhead = lazy.Regexp(`\$|\\[zZbB]|\(\?[=!(]`)
)

// refuseForegone refuses the common patterns whose result is the same for every output.
func refuseForegone(pattern string, match matcher) error {
	// What matches the empty text and never looks back matches at the end of
	// any text; what never looks ahead matches at its start.
	matchesEmpty, _ := match("")
	matchesAll := matchesEmpty && (!looksBack().MatchString(pattern) || !looksAhead().MatchString(pattern))
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		if strayAnchor(tree) {
			return errors.New(`this pattern matches nothing, as it has text before ^ or after $; ` +
				`write \^ or \$ for the symbol itself`)
		}
		matchesAll = matchesAll || matchesAnywhere(tree)
	}
	if matchesAll {
		return errors.New("this pattern matches any output, so it checks nothing; anchor it, or use + for *")
	}
	return nil
}

// matchesAnywhere reports whether a pattern matches the empty text with no anchor.
func matchesAnywhere(p *syntax.Regexp) bool {
	switch p.Op {
	case syntax.OpEmptyMatch, syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return p.Min == 0 || matchesAnywhere(p.Sub[0])
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(p.Sub, matchesAnywhere)
	case syntax.OpConcat:
		return !slices.ContainsFunc(p.Sub, func(part *syntax.Regexp) bool { return !matchesAnywhere(part) })
	}
	return false
}

// strayAnchor reports whether a pattern is like "costs $5" or "x^2".
func strayAnchor(p *syntax.Regexp) bool {
	if p.Op != syntax.OpConcat {
		return false
	}
	isText := func(p *syntax.Regexp) bool { return p.Op == syntax.OpLiteral && !slices.Contains(p.Rune, '\n') }
	for i, right := range p.Sub[1:] {
		left := p.Sub[i]
		if (left.Op == syntax.OpEndText || left.Op == syntax.OpEndLine) && isText(right) ||
			(right.Op == syntax.OpBeginText || right.Op == syntax.OpBeginLine) && isText(left) {
			return true
		}
	}
	return false
}
