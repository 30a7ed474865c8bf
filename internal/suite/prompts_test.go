package suite

import (
	"cmp"
	"strings"
	"testing"
)

func loadAlone(t *testing.T, name, content string) (*Suite, error) {
	t.Helper()
	_, _ = files{name: content}.load(t)
	return Load(name)
}

func allSent(s *Suite) string {
	var all []string
	for _, c := range s.Cases {
		all = append(all, strings.TrimPrefix(sent(c), "user: "))
	}
	return strings.Join(all, "/")
}

func TestAFileOfPromptsIsASuite(t *testing.T) {
	const want = `Name, task, and "tags"/Fill {{this}}: in`
	var names string
	for name, content := range map[string]string{
		"p.txt":       "Name, task, and \"tags\"\nFill {{this}}: in\n",
		"windows.txt": "\ufeffName, task, and \"tags\" \r\n\r\nFill {{this}}: in",
		"p.csv":       "prompt\n\"Name, task, and \"\"tags\"\"\"\nFill {{this}}: in\n",
		"p.tsv":       "Our questions\n\nnotes\tQuestion\nx\tName, task, and \"tags\"\ny\tFill {{this}}: in\n",
		"sheet.txt":   "prompt\tnotes\nName, task, and \"tags\"\tx\nFill {{this}}: in\ty\n",
	} {
		s, err := loadAlone(t, "in/"+name, content)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, allSent(s), want)
		equal(t, name+"'s files", len(s.Files()), 2)
		names = cmp.Or(names, s.Cases[0].Name+s.Cases[1].Name)
		equal(t, name+"'s names", s.Cases[0].Name+s.Cases[1].Name, names)
	}
	s := withFile("prompt: 'Say {{prompt}}'", "p.txt", "a\nb").mustLoad(t)
	equal(t, "under tests", allSent(s), "Say a/Say b")
}

func TestAFileOfPromptsIsRefusedByCause(t *testing.T) {
	for _, c := range [][3]string{
		{"p.txt", "\n \n", "p.txt:1: the file is empty"},
		{"p.txt", "a\ncaf\xe9", "p.txt:2: the text is not UTF-8; save the file as UTF-8, or convert it"},
		{"p.csv", "Why?\nHow?", "p.csv:1: no row names a column that is of use"},
		{"p.csv", "id,text\na,b", "p.csv:1: no column holds the prompts; name that column prompt"},
	} {
		if _, err := loadAlone(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c[1], err)
		}
	}
	files{"s.yaml": "tests: c/*", "c/notes.txt": "a"}.wantRefusal(t, "which is no sheet of tests")
}
