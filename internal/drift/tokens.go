package drift

import (
	"unicode"
	"unicode/utf8"
)

// mostTokens is how much of an answer is tested.
const mostTokens = 400

// A token is a word, a run of one symbol, or a run of line breaks.
type token struct {
	hash       uint64
	start, end int
}

// The hashes of the marks that stand before an answer's first token and after its last.
const (
	startMark uint64 = iota + 1
	endMark
)

// The constants of the FNV-1a hash, which is the same in every process.
const (
	hashOffset = 14695981039346656037
	hashPrime  = 1099511628211
)

// tokenize returns an answer's first tokens between the two marks. It reuses the buffer.
func tokenize(answer string, buffer []token) []token {
	tokens := append(buffer[:0], token{hash: startMark})
	for at := 0; at < len(answer) && len(tokens) <= mostTokens; {
		first, size := utf8.DecodeRuneInString(answer[at:])
		start := at
		at += size
		if first != '\n' && unicode.IsSpace(first) {
			continue
		}
		isWord := inWord(first)
		for at < len(answer) {
			next, size := utf8.DecodeRuneInString(answer[at:])
			if next != first && (!isWord || !inWord(next)) {
				break
			}
			at += size
		}
		tokens = append(tokens, token{hashOf(answer[start:at]), start, at})
	}
	end := tokens[len(tokens)-1].end
	return append(tokens, token{endMark, end, end})
}

// inWord is false in the scripts that put no space between words, so that each character is a token.
func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_'
	}
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}

func hashOf(word string) uint64 {
	hash := uint64(hashOffset)
	for i := range len(word) {
		hash = (hash ^ uint64(word[i])) * hashPrime
	}
	return hash
}

func pairHash(a, b uint64) uint64 { return (a^a>>29)*0x9e3779b97f4a7c15 + b }

// eachPhrase visits the hash of every token and of every pair of neighbours, with the places of its ends.
func eachPhrase(tokens []token, visit func(hash uint64, first, last int)) {
	for i := 1; i < len(tokens); i++ {
		visit(pairHash(tokens[i-1].hash, tokens[i].hash), i-1, i)
		if i < len(tokens)-1 {
			visit(tokens[i].hash, i, i)
		}
	}
}
