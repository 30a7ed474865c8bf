package jinja

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/driftstat/driftstat/internal/text"
)

// The library has no hook for a value that is printed, stored or looped over. So the source is
// rewritten to pass each through a filter of values.go, and no line of it moves.

// A rewriter holds what to insert into a source, by offset.
type rewriter struct {
	*Template
	source  string
	inserts map[int]string
	// noted holds the names that are listed, and loop, which is no variable.
	noted map[string]bool
}

// instrument returns the source to compile, and notes the template's names.
func (t *Template) instrument(source string) (string, error) {
	w := &rewriter{Template: t, source: source, inserts: map[int]string{}, noted: map[string]bool{"loop": true}}
	var tag []*tokens.Token
	depth := 0
	for stream := tokens.LexAll(source, settings()); !stream.End(); {
		token := stream.Next()
		switch token.Type {
		case tokens.VariableBegin, tokens.BlockBegin:
			tag = nil
		case tokens.VariableEnd:
			w.print(tag)
		case tokens.BlockEnd:
			if err := w.statement(tag); err != nil {
				return "", err
			}
			depth += opens(tag)
		case tokens.Data, tokens.Comment, tokens.CommentBegin, tokens.CommentEnd:
		default:
			tag = append(tag, token)
			depth += nesting(token)
			if isVastWidth(cursor{tag, len(tag) - 1}) {
				return "", &Error{token.Line, fmt.Sprintf("a width is past the limit of %d; lower it", maxWidth)}
			}
		}
		if depth > maxDepth {
			return "", &Error{token.Line, fmt.Sprintf(
				"nested deeper than the limit of %d levels; flatten it", maxDepth)}
		}
	}
	var rewritten strings.Builder
	for i := range len(source) {
		rewritten.WriteString(w.inserts[i])
		rewritten.WriteByte(source[i])
	}
	return rewritten.String(), nil
}

// padders are the filters and methods that make as much text, or as many items, as a number says.
var padders = []string{"center", "indent", "ljust", "rjust", "zfill", "expandtabs", "batch", "slice"}

func isVastWidth(c cursor) bool {
	call := -2
	if c.is(-1, tokens.Assign) {
		call = -4
	}
	if !c.is(0, tokens.Integer) || !slices.Contains(padders, c.token(call).Val) {
		return false
	}
	width, err := strconv.Atoi(c.token(0).Val)
	return err != nil || width > maxWidth
}

// opens returns 1 for a tag that opens a block which could nest without end, and -1 for one that closes it.
func opens(tag []*tokens.Token) int {
	name, closes := strings.CutPrefix(tag[0].Val, "end")
	switch {
	case !slices.Contains([]string{"if", "for", "with", "filter"}, name):
		return 0
	case closes:
		return -1
	}
	return 1
}

func nesting(token *tokens.Token) int {
	switch token.Type {
	case tokens.LeftParenthesis, tokens.LeftBracket, tokens.LeftBrace:
		return 1
	case tokens.RightParenthesis, tokens.RightBracket, tokens.RightBrace:
		return -1
	}
	return 0
}

// outerIndex returns the place of the first token outside any bracket that is one of the words, or else len(list).
func outerIndex(list []*tokens.Token, words ...string) int {
	depth := 0
	for i, token := range list {
		depth += nesting(token)
		if depth == 0 && token.Type != tokens.String && slices.Contains(words, token.Val) {
			return i
		}
	}
	return len(list)
}

// branches returns the parts of "a if b else c" that can be its value.
func branches(expression []*tokens.Token) [][]*tokens.Token {
	first := expression[:outerIndex(expression, "if")]
	if otherwise := outerIndex(expression, "else"); otherwise < len(expression) {
		return [][]*tokens.Token{first, expression[otherwise+1:]}
	}
	return [][]*tokens.Token{first}
}

func (w *rewriter) print(tag []*tokens.Token) {
	w.scan(tag)
	for _, branch := range branches(tag) {
		w.wrap(branch, "_printed")
	}
}

func (w *rewriter) statement(tag []*tokens.Token) error {
	if len(tag) == 0 {
		return &Error{1, "not valid Jinja: a {% %} is empty; remove it"}
	}
	name, rest := tag[0].Val, tag[1:]
	if name != "filter" && name != "block" {
		w.scan(rest)
	}
	switch name {
	case "for":
		in := outerIndex(rest, "in")
		rest = rest[min(in+1, len(rest)):]
		w.wrap(rest[:outerIndex(rest, "if", "recursive")], "_looped")
	case "set":
		equals := outerIndex(rest, "=")
		rest = rest[min(equals+1, len(rest)):]
		for _, branch := range branches(rest) {
			w.wrap(branch, "_stored")
		}
	case "elif", "else":
	default:
		if !slices.Contains(statements, strings.TrimPrefix(name, "end")) {
			return &Error{tag[0].Line, fmt.Sprintf(
				"the tag {%% %s %%} is not supported; write out what it stands for, "+
					"or put {%% raw %%} and {%% endraw %%} around it if it is meant as text",
				text.Clip(text.Line(name), 40))}
		}
	}
	return nil
}

// wrap passes an expression through a filter, which is told its text and its line.
func (w *rewriter) wrap(expression []*tokens.Token, filter string) {
	if len(expression) == 0 {
		return
	}
	first := expression[0]
	end := w.end(expression[len(expression)-1])
	plain := strings.NewReplacer(`"`, "'", `\`, "", "\n", " ").Replace(text.Clip(w.source[first.Pos:end], 60))
	w.inserts[first.Pos] = fmt.Sprintf("(_entered(%d) or (", first.Line) + w.inserts[first.Pos]
	w.inserts[end] += fmt.Sprintf(`)) | %s("%s", %d) `, filter, plain, first.Line)
}

// end returns the offset after a token. A string's value has lost its quotes and escapes.
func (w *rewriter) end(token *tokens.Token) int {
	if token.Type != tokens.String {
		return token.Pos + len(token.Val)
	}
	i := token.Pos + 1
	for ; i < len(w.source)-1 && w.source[i] != w.source[token.Pos]; i++ {
		if w.source[i] == '\\' {
			i++
		}
	}
	return min(i+1, len(w.source))
}

var keywords = []string{"if", "else", "true", "false", "none", "True", "False", "None", "recursive"}

// A cursor looks at the tokens around one of an expression.
type cursor struct {
	list []*tokens.Token
	at   int
}

// token returns the one at an offset from the cursor, or an EOF beyond the expression.
func (c cursor) token(offset int) *tokens.Token {
	if i := c.at + offset; i >= 0 && i < len(c.list) {
		return c.list[i]
	}
	return &tokens.Token{Type: tokens.EOF}
}

func (c cursor) is(offset int, types ...tokens.Type) bool {
	return slices.Contains(types, c.token(offset).Type)
}

// goesInside reports whether the token at an offset looks inside the value before it, or calls it.
func (c cursor) goesInside(offset int) bool {
	return c.is(offset, tokens.Dot, tokens.LeftBracket, tokens.LeftParenthesis)
}

func (c cursor) isVariable() bool {
	isTest := c.is(-1, tokens.Is) || c.is(-1, tokens.Not) && c.is(-2, tokens.Is)
	return c.is(0, tokens.Name) && !isTest && !c.is(-1, tokens.Dot, tokens.Pipe) &&
		!c.is(1, tokens.Assign, tokens.LeftParenthesis) && !slices.Contains(keywords, c.token(0).Val)
}

// isUsedAsText reports whether the variable at the cursor is joined to text, compared with it or treated like it.
func (c cursor) isUsedAsText() bool {
	besideText := func(side int) bool {
		return c.is(side, tokens.Equals, tokens.Ne, tokens.Addition) && c.is(2*side, tokens.String) ||
			c.is(side, tokens.Tilde)
	}
	isFiltered := c.is(1, tokens.Pipe) && !slices.Contains(numberFilters, c.token(2).Val)
	isSearched := c.is(-1, tokens.In) || c.is(1, tokens.In) && !c.is(3, tokens.Integer, tokens.Float)
	return besideText(-1) || besideText(1) || isFiltered || isSearched || c.goesInside(1)
}

var (
	// numberFilters may be given a cell as the number or truth value that it shows.
	numberFilters = []string{"default", "d", "round", "abs", "int", "float", "tojson"}
	// nullFilters may be given a value that is missing or null. Any other would make it empty text.
	nullFilters = []string{"default", "d", "length", "count", "tojson", "dump"}
)

// scan notes an expression's names, and rewrites the operators that need it.
func (w *rewriter) scan(list []*tokens.Token) {
	for i, token := range list {
		c := cursor{list, i}
		switch {
		case c.isVariable():
			w.note(token)
			w.asText[token.Val] = w.asText[token.Val] || c.isUsedAsText()
			if c.is(-1, tokens.Tilde) && !c.goesInside(1) && !c.is(1, tokens.Pipe, tokens.Tilde) {
				w.require(token)
			}
		case c.is(0, tokens.Tilde) && i > 0,
			c.is(0, tokens.Pipe) && i > 0 && !slices.Contains(nullFilters, c.token(1).Val):
			w.require(c.token(-1))
		case c.is(0, tokens.LeftBracket) && c.is(-1, tokens.Name, tokens.RightBracket, tokens.RightParenthesis) &&
			!slices.Contains(keywords, c.token(-1).Val):
			w.fixIndex(c)
		case c.is(0, tokens.Multiply):
			times := "-1"
			if c.is(1, tokens.Name, tokens.Integer) && !c.goesInside(2) &&
				!c.is(2, tokens.Multiply, tokens.Power, tokens.Pipe) {
				times = c.token(1).Val
			}
			w.inserts[token.Pos] += fmt.Sprintf("| _repeated(%s, %d) ", times, token.Line)
		}
	}
}

// require refuses the value that ends in the token if it is missing or null.
func (w *rewriter) require(last *tokens.Token) {
	name := "a value"
	if last.Type == tokens.Name {
		name = last.Val
	}
	w.inserts[w.end(last)] += fmt.Sprintf(` | _required("%s", %d) `, name, last.Line)
}

// fixIndex works around the library's x[-1], which misses a list's first item, and x[0], which splits a letter.
func (w *rewriter) fixIndex(c cursor) {
	end := 2
	if c.is(1, tokens.Subtraction) {
		end++
	}
	switch {
	case !c.is(end-1, tokens.Integer) || !c.is(end, tokens.RightBracket):
	case !c.goesInside(end + 1):
		w.inserts[c.token(0).Pos] += " | _item("
		w.inserts[c.token(end).Pos+1] += ")"
	case c.is(1, tokens.Subtraction):
		w.inserts[c.token(end).Pos] += ":][0"
	}
}

func (w *rewriter) note(name *tokens.Token) {
	if !w.noted[name.Val] {
		w.noted[name.Val] = true
		w.Names = append(w.Names, name.Val)
	}
}
