package node

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestALongListReadsTheSameInPiecesAsWhole(t *testing.T) {
	items := []string{
		"- a\n", "- {b: [1, 2]}\n", "- name: c\n  text: |+\n    - one\n    # two\n\n", "# note\n", "\n",
		"- name: 'd\n    e'\n  more:\n  - f\n",
	}
	// These cannot stand in a piece, or end the list.
	odd := []string{"", "", "", "- &x a\n- *x\n", "- *top\n", "- \"a\n- b\"\n", "- [a\n", "stray\n", "---\n- a\n"}
	random := rand.New(rand.NewPCG(5, 6))
	pieced := 0
	for round := range 27 {
		head, indent, tail := "top: &top 1\ntests: # all\n", "  ", "after: 2\n"
		if round%3 == 0 {
			head, indent, tail = "# tests\n", "", ""
		}
		var source strings.Builder
		source.WriteString(head + indent + "- first\n")
		add := func(item string) {
			for line := range strings.Lines(item) {
				source.WriteString(indent + line)
			}
		}
		for source.Len() < 2*pieceSize {
			add(items[random.IntN(len(items))] + "- " + strings.Repeat("x", 200) + "\n")
		}
		add(odd[round/3])
		source.WriteString(tail)
		got, gotErr := ParseYAML("f", []byte(source.String()))
		want, wantErr := newYAMLBuilder("f", 0).parse(source.String())
		if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
			t.Errorf("with %q: got %v, want %v, or another tree", odd[round/3], gotErr, wantErr)
		}
		if parseInPieces("f", source.String()) != nil {
			pieced++
		}
	}
	if pieced < 9 {
		t.Errorf("only %d documents were read in pieces", pieced)
	}
}
