package warn

// About the suite.
const (
	UnusedColumn Code = "unused_column"
	UnknownPrice Code = "unknown_price"
)

// About other tools' results.
const (
	UncheckedSamples Code = "unchecked_samples"
	SimilarNames     Code = "similar_names"
)
