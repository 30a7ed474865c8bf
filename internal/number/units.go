package number

import (
	"strconv"
	"strings"

	"github.com/driftstat/driftstat/internal/lazy"
)

// A unit is a whole multiple of the base unit of what it measures.
type unit struct {
	base string
	size int64
}

// units holds the units that convert exactly, in the singular. A month is no fixed number of days.
// Symbols of one letter are left out where they are as often something else, as m and s are.
var units = func() map[string]unit {
	units := map[string]unit{}
	for base, sizes := range map[string]map[string]int64{
		"ms": {
			"millisecond ms": 1, "second sec": 1e3, "minute min": 60e3, "hour hr h": 3600e3,
			"day": 86400e3, "week": 7 * 86400e3, "fortnight": 14 * 86400e3,
		},
		"month": {"month": 1, "year yr": 12, "decade": 120},
		"µm": {
			"millimetre millimeter mm": 1e3, "centimetre centimeter cm": 1e4, "metre meter": 1e6,
			"kilometre kilometer km": 1e9, "inch inche": 25400, "foot feet ft": 304800, "mile": 1609344e3,
		},
		"mg": {"milligram mg": 1, "gram g": 1e3, "kilogram kilo kg": 1e6, "tonne": 1e9},
		"ml": {"millilitre milliliter ml": 1, "litre liter l": 1e3},
	} {
		for names, size := range sizes {
			for name := range strings.FieldsSeq(names) {
				units[name] = unit{base, size}
			}
		}
	}
	return units
}()

var (
	unitWord  = lazy.Regexp(`^[*_]{0,3}[ -]?[*_]{0,3}(\pL+)`)
	afternoon = lazy.Regexp(`(?i)^(?::\d\d)? ?p\.?m\b`)
)

// addUnits gives the numbers of a text, which must be in order, their units and quantities.
func addUnits(s string, numbers []number) {
	const longestUnit = 24
	for i := range numbers {
		n := &numbers[i]
		after := s[n.end:min(len(s), n.end+longestUnit)]
		if strings.HasPrefix(after, "%") || strings.HasPrefix(after, " percent") {
			n.kind = "%"
		} else if _, priced := readSign(s[:n.start]); priced {
			n.kind = "money"
		}
		if afternoon().MatchString(after) {
			n.kind = "hour"
			n.values = append(n.values, inTheAfternoon(n.values)...)
			continue
		}
		m := unitWord().FindStringSubmatch(after)
		if m == nil {
			continue
		}
		name := strings.ToLower(m[1])
		u, ok := units[name]
		if !ok {
			u, ok = units[strings.TrimSuffix(name, "s")]
		}
		if name == "cent" || name == "cents" {
			n.values = append(n.values, Canonical(n.values[0], -2))
		}
		if !ok {
			continue
		}
		n.unit, n.kind, n.quantities = m[0], u.base, u.convert(n.values)
		// "One day" is an amount, where "one" and "a day" may be none.
		n.weak = n.weak && !strings.EqualFold(n.typed, "one")
		// The lower end of "1-2 weeks" is in weeks too.
		if i > 0 && numbers[i-1].end <= n.start && rangeLink().MatchString(s[numbers[i-1].end:n.start]) {
			numbers[i-1].quantities = u.convert(numbers[i-1].values)
		}
	}
}

func (u unit) convert(values []string) (quantities []string) {
	for _, value := range values {
		quantities = append(quantities, times(value, u.size)+" "+u.base)
	}
	return quantities
}

// inTheAfternoon returns the hours of a 24-hour clock for those before "pm".
func inTheAfternoon(values []string) (hours []string) {
	for _, value := range values {
		if hour, _ := strconv.ParseFloat(value, 64); hour >= 1 && hour < 12 {
			hours = append(hours, Canonical(strconv.FormatFloat(hour+12, 'f', -1, 64), 0))
		}
	}
	return hours
}
