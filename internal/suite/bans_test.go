package suite

import "testing"

func checking(check string) files {
	return files{
		"s.yaml":  "tests: [{prompt: a, assert: [" + check + "]}]",
		"one.txt": "Acme\n", "two.txt": "Acme\r\n\r\n Globex, Inc.\r\n", "list.json": `["Acme", "Globex"]`, "row.csv": "Acme,Globex",
	}
}

func TestACheckLoadsItsFile(t *testing.T) {
	for check, want := range map[string]string{
		"not_contains: 'file://one.txt'":          `["Acme"]`,
		"contains_none: 'file://two.txt'":         `["Acme","Globex, Inc."]`,
		"contains_none: [x, 'file://list.json']":  `["x","Acme","Globex"]`,
		"equals: 'file://two.txt'":                `["Acme\n\n Globex, Inc."]`,
		`not_contains: '\file://one.txt'`:         `["file://one.txt"]`,
		"not_contains: 'file:///etc/hosts.allow'": `["file:///etc/hosts.allow"]`,
		"not_contains: 'file://server'":           `["file://server"]`,
	} {
		equal(t, check, encoded(checking(check).mustLoad(t).Cases[0].Assert[0].Texts), want)
	}
	for check, want := range map[string]string{
		"not_contains: 'file://two.txt'":  "s.yaml:1: two.txt has several lines, which not_contains would take as one text",
		"not_contains: 'file://noe.txt'":  `s.yaml:1: "noe.txt": no such file`,
		"contains_none: 'file://row.csv'": "row.csv:1: contains_none would take \"Acme,Globex\" as one text",
	} {
		checking(check).wantRefusal(t, want)
	}
}

func TestABanOnSeveralTextsInOneIsRefused(t *testing.T) {
	banning := func(check, cell string) files {
		return withFile("defaults: {require: ["+check+"]}", "t.tsv", "prompt\trivals\nq\t"+cell)
	}
	for _, cell := range []string{"Globex,Initech", "Globex, Initech", "Globex; Initech", "a|b", "\"a\nb\"", "1, 2"} {
		banning("contains_none: '{{rivals}}'", cell).wantRefusal(t, `or if one text is meant, write contains_none: ["{{rivals}}"]`)
		banning("contains_none: ['{{rivals}}']", cell).mustLoad(t)
	}
	for _, cell := range []string{"Globex,Initech", "['Globex', 'Initech']"} {
		banning("not_contains: '{{rivals}}'", cell).wantRefusal(t, "t.tsv:2: not_contains would take")
	}
	checking("{contains_none: 'Globex, Initech'}").wantRefusal(t, `s.yaml:1: contains_none would take "Globex, Initech" as one text`)
	banning("contains_none: '{{rivals}}'", "$1,000").mustLoad(t)
	banning("not_contains: '{{rivals}}'", "Sorry, I cannot").mustLoad(t)
	s := banning("contains_none: '{{rivals}}'", `["Globex", "Initech"]`).mustLoad(t)
	equal(t, "the remedy", encoded(s.Cases[0].Require[0].Texts), `["Globex","Initech"]`)
}
