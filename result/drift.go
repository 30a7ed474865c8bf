package result

// A Drift tells whether the answers are worded as the approved ones were, whatever the
// checks made of them. In a comparison, the baseline's answers stand for the approved ones.
type Drift struct {
	// Changed says that they differ by more than noise.
	Changed bool `json:"changed"`
	// PValue is the chance of so large a difference, had nothing changed.
	PValue float64 `json:"p_value"`
	// Verdict is Pass if they do not differ. If they do, it is Changed, or Fail under on_change: fail.
	Verdict Verdict `json:"verdict"`
	// Reason says what was found in a sentence, also if nothing was.
	Reason string `json:"reason"`
	// Tested counts the cases that had answers on both sides.
	Tested int `json:"tested"`
	// Suites names those whose answers changed. It is empty unless the result has several.
	Suites []string `json:"suites,omitempty"`
	// Phrases are those whose use changed most clearly, and Cases the few whose
	// answers did. Each has the clearest first, and is empty unless Changed.
	Phrases []DriftPhrase `json:"phrases"`
	Cases   []DriftCase   `json:"cases"`
	// Ignore is a pattern for the suite's ignore key, if one of the phrases looks like a date or an id.
	Ignore string `json:"ignore,omitempty"`
}

// A DriftPhrase is a few words that the answers use more, or less, than they did.
type DriftPhrase struct {
	// Suite is "" unless the result has several.
	Suite string `json:"suite,omitempty"`
	// Text is as the answers have it, and may hold line breaks.
	Text  string `json:"text"`
	Place Place  `json:"place"`
	// Approved and Value are the shares of the answers that had it and have it, with each case weighed equally.
	Approved float64 `json:"approved"`
	Value    float64 `json:"value"`
}

// A Place says where in an answer a phrase stands.
type Place string

// The places.
const (
	Anywhere Place = "anywhere"
	AtStart  Place = "start"
	AtEnd    Place = "end"
	// Whole is that of a phrase with nothing before or after it. Its text is "" for an empty answer.
	Whole Place = "whole"
)

// A DriftCase sets a typical approved answer of a case beside one that shows the change.
type DriftCase struct {
	// Suite is "" unless the result has several.
	Suite string `json:"suite,omitempty"`
	Name  string `json:"name"`
	// Then and Now are cut at 4,000 characters.
	Then string `json:"then"`
	Now  string `json:"now"`
}
