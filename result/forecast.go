package result

// Assumptions are what a forecast supposes and asks. Zero means the default.
type Assumptions struct {
	// Rate is the cases' true pass rate; 0.98 by default. If it is not
	// given, an approved case is taken to have its approved rate.
	Rate float64 `json:"rate"`
	// Drop is how far below its minimum, or its approved rate, a case falls; 0.2 by default.
	Drop float64 `json:"drop"`
	// Power is the wanted chance of catching that; 0.8 by default.
	Power float64 `json:"power"`
}

// A Forecast is what Eval would spend and could see. Its JSON form is what --json prints.
type Forecast struct {
	Format      int         `json:"format"`
	Assumptions Assumptions `json:"assumptions"`
	Cases       int         `json:"cases"`
	// The calls leave out retries, and the samples that replace errors.
	// FewestCalls is for cases that always pass.
	FewestCalls   int     `json:"fewest_calls"`
	ExpectedCalls float64 `json:"expected_calls"`
	MaxCalls      int     `json:"max_calls"`
	// CostUSD is nil if a price is unknown.
	CostUSD *CostRange `json:"cost_usd"`
	// Judge and Embedder are nil unless scoring calls a service. They are for ExpectedCalls.
	Judge    *CallForecast `json:"judge,omitempty"`
	Embedder *CallForecast `json:"embedder,omitempty"`
	// Run and Approve are the target's calls under those commands; nil where one would be refused.
	Run     *CallForecast `json:"run,omitempty"`
	Approve *CallForecast `json:"approve,omitempty"`
	// CacheSavingUSD is the most that prompt caching takes off the cost of
	// ExpectedCalls. CostUSD does not allow for it.
	CacheSavingUSD float64 `json:"cache_saving_usd,omitempty"`
	// GreenRate is the chance that a run passes at the assumed rates, and
	// SinkCatchChance the chance that it fails if every case loses a twentieth of
	// its approved rate, or of its minimum. Both are nil unless a case is under the gate.
	GreenRate       *float64 `json:"green_rate,omitempty"`
	SinkCatchChance *float64 `json:"sink_catch_chance,omitempty"`
	// FalseAlarmRate is the chance that a case fails when all sit exactly at their
	// minimum or approved rate. FailRate is the chance that a run fails at the
	// assumed rate, through a case or a suite's floor.
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	FailRate       float64 `json:"fail_rate"`
	// Gates has an entry for each set of cases that are judged alike.
	Gates    []GateForecast `json:"gates"`
	Warnings []Warning      `json:"warnings"`
}

// OK is true: a forecast judges nothing.
func (*Forecast) OK() bool { return true }

// A CallForecast is what one service, or one command, is expected to take.
type CallForecast struct {
	Calls float64 `json:"calls"`
	// MaxCalls is the most that CostUSD allows for. For approve, every case is then topped up.
	MaxCalls int `json:"max_calls"`
	// CostUSD is nil if a price is unknown.
	CostUSD *CostRange `json:"cost_usd"`
}

// A CostRange runs from the fewest calls with short replies to the most calls
// with replies of max_tokens.
type CostRange struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A GateForecast holds for each of some cases.
type GateForecast struct {
	Cases       int     `json:"cases"`
	Samples     int     `json:"samples"`
	MinPassRate float64 `json:"min_pass_rate"`
	Gate        Gate    `json:"gate"`
	// ApprovedRate is nil unless the cases are approved. Floor, the rate that a
	// case which passes is shown to be above, is nil where none is shown.
	ApprovedRate *float64 `json:"approved_rate,omitempty"`
	Floor        *float64 `json:"floor,omitempty"`
	// Rate is the true rate that is assumed of these cases.
	Rate float64 `json:"rate"`
	// ExpectedSamples and PassChance are at the assumed rate.
	ExpectedSamples float64 `json:"expected_samples"`
	PassChance      float64 `json:"pass_chance"`
	// CatchChance is the chance of failing a case that has dropped as assumed.
	CatchChance float64 `json:"catch_chance"`
	// DetectableDrop is the least drop that is caught with the wanted power, or nil if there is none.
	DetectableDrop *float64 `json:"detectable_drop"`
}
