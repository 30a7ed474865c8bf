package suite

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAStoredSuiteHasEachSharedTextOnce(t *testing.T) {
	long := func(word string) string { return word + strings.Repeat(" and so on", 2000) }
	s := files{
		"s.yaml": "messages:\n- {role: system, content: 'file://system.txt'}\n" +
			"- {role: user, content: '" + long("before") + " {{q}} " + long("after") + " {{doc}} {{image}}'}\n" +
			"defaults: {assert: [not_equals: " + long("check") + "]}\ntests: t.csv",
		"system.txt": long("system"), "doc.txt": long("document"), "a.png": pngFile + long("pixels"),
		"t.csv": "q,doc,image\n⟦sha256:0123456789abcdef⟧,x,y\n" + numbered(200, "%d,file://doc.txt,file://a.png\n"),
	}.mustLoad(t)
	stored := encoded(s)
	for _, word := range []string{"system and", "document and", "check and", "iVBORw0KGgp"} {
		equal(t, word, strings.Count(stored, word), 1)
	}
	if len(stored) > 400_000 {
		t.Errorf("the suite takes %d bytes", len(stored))
	}
	var read Suite
	if err := json.Unmarshal([]byte(stored), &read); err != nil {
		t.Fatal(err)
	}
	for i, c := range read.Cases {
		if encoded(c) != encoded(s.Cases[i]) || sent(c) != sent(s.Cases[i]) {
			t.Fatalf("case %d came back changed", i)
		}
	}
	equal(t, "stored again", encoded(&read) == stored, true)
}
