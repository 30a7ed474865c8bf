package warn

// About the suite.
const (
	UnusedTask       Code = "unused_task"
	UnusedColumn     Code = "unused_column"
	UnfilledTemplate Code = "unfilled_template"
	OfflineEcho      Code = "offline_echo"
	UnloadedFile     Code = "unloaded_file"
	UnusedPrompt     Code = "unused_prompt"
	UnknownPrice     Code = "unknown_price"
)

// About other tools' results.
const (
	UncheckedSamples Code = "unchecked_samples"
	SimilarNames     Code = "similar_names"
	PooledTests      Code = "pooled_tests"
)
